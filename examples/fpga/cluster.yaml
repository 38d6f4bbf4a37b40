# Two FPGA cards beside a server. Every power is an assumption: put in your own.
version: 1
types:
  server: {cores: 8, core_mips: 2500, watts: [90, 170]}
hosts:
  - {prefix: cpu, first: 1, count: 1, types: [server]}
fpga:
  nodes:
    - prefix: card
      first: 1
      areas: [2500, 4000]
      idle_watts: 10
      watts_per_area: 0.01
      reconfigure_watts: 5
      transfer_mb_per_s: 100
  configurations:
    fft: {area: 2000, load_s: 2, bitstream_mb: 50}
    filter: {area: 1000, load_s: 1, bitstream_mb: 25}
    align: {area: 3200, load_s: 3, bitstream_mb: 100}
