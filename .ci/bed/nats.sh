# Three NATS servers and three copies of the loop, each in a network namespace of its own, on one bridge.
# The tests start the programs, and write nftables rules in those namespaces only.

bed_install() {
  need nftables openssl
}

bed_start() {
  go build -o "$BED/bin/nats-server" github.com/nats-io/nats-server/v2
  write_certificates

  mount -t tmpfs none /run/netns # so that these namespaces are the bed's own, and end with it
  ip link add switch type bridge
  ip address add 192.0.2.254/24 dev switch
  ip link set switch up
  local machine number=0
  for machine in nats1 nats2 nats3 loop1 loop2 loop3; do
    number=$((number + 1))
    ip netns add "$machine"
    ip link add "$machine" type veth peer name eth0 netns "$machine"
    ip link set "$machine" master switch up
    ip -n "$machine" address add "192.0.2.$number/24" dev eth0
    ip -n "$machine" link set eth0 up
    ip -n "$machine" link set lo up
  done
}

# write_certificates makes an authority, with one certificate for the servers and one for the loops.
write_certificates() (
  cd "$BED"
  new=(openssl req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256)
  signed=(-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false)
  "${new[@]}" -subj /CN=authority -out ca.pem -keyout ca.key
  "${new[@]}" "${signed[@]}" -subj /CN=mapek -out client.pem -keyout client.key
  "${new[@]}" "${signed[@]}" -subj /CN=nats -out server.pem -keyout server.key \
    -addext subjectAltName=IP:192.0.2.1,IP:192.0.2.2,IP:192.0.2.3
) 2>"$BED/openssl.log"
