# `mapek rules kubernetes` prints these rules, with the params that can be set here.
version: 1
include: [kubernetes]
