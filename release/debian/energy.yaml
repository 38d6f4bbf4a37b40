# Every *.yaml in this folder is read as rules. The loop notices a change by itself.
version: 1

include: [energy]   # `mapek rules energy` prints them, with all their params
