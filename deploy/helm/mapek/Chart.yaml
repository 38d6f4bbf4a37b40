apiVersion: v2
name: mapek
description: Switches idle nodes off, and wakes them for work. It only observes until its config says otherwise.
type: application
home: https://github.com/mapek-project/mapek
# A release sets both of these to its own version.
version: 0.0.0
appVersion: latest
