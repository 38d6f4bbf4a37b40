# Large hosts, enough for the reservations of the 500 machines of the Bitbrains "Rnd" trace, whose
# largest has 32 cores and 511 GB.
#
# Cores, memory and watts at 0, 10 ... 100 % load are SPECpower_ssj2008 results, published by SPEC
# and its submitters and collected by Green Coding Solutions.
#
# The trace counts megahertz of processors of about 2013, so MIPS are scaled to one of those. The
# IBM x3400 M3 does 917,430 ssj_ops on 12 Xeon X5670 cores of 2,933 MHz, which is 26.07 for each.
# So core_mips = ssj_ops at full load / cores / 26.07. Switching and transfer figures are assumed.
version: 1
migration: live
types:
  lkg-2212: # LTechKorea LKG-2212-C, Xeon Gold 6226R: 3,046,161 ssj_ops
    cores: 32
    core_mips: 3651
    memory_mb: 524288
    watts: [96.6, 150, 197, 220, 240, 260, 280, 301, 322, 345, 377]
    off_watts: 10
    boot: {seconds: 180, watts: 200}
    stop: {seconds: 15, watts: 150}
    transfer_mb_per_s: 1250
  sys-1029u: # Supermicro SYS-1029U-TR4, Xeon Platinum 8280L: 5,655,930 ssj_ops
    cores: 56
    core_mips: 3874
    memory_mb: 393216
    watts: [61.8, 128, 151, 172, 192, 214, 243, 277, 318, 359, 426]
    off_watts: 10
    boot: {seconds: 180, watts: 200}
    stop: {seconds: 15, watts: 130}
    transfer_mb_per_s: 1250
  superdome: # HPE Superdome Flex 280, Xeon Platinum 8380HL: 10,116,731 ssj_ops
    cores: 112
    core_mips: 3465
    memory_mb: 786432
    watts: [254, 419, 478, 536, 594, 653, 715, 787, 877, 1026, 1158]
    off_watts: 20
    boot: {seconds: 300, watts: 500}
    stop: {seconds: 15, watts: 420}
    transfer_mb_per_s: 1250
hosts:
  - {prefix: node, first: 1, count: 28, types: [lkg-2212, sys-1029u], rack: r, rack_size: 14}
  - {prefix: big, first: 1, count: 4, types: [superdome], rack: r3}
