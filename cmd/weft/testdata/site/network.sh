#!/bin/sh
# The first process of a test's own PID, mount and network namespaces. It makes two hosts, joined by
# a veth pair and by nothing else. When its input closes, the kernel ends all that was started in them.
set -eu
mount --make-rprivate /
mount -t proc proc /proc
mount -t tmpfs tmpfs /run
printf '127.0.0.1 localhost\n10.0.0.1 alpha\n10.0.0.2 beta\n' >/run/hosts
mount --bind /run/hosts /etc/hosts
ip netns add alpha
ip netns add beta
ip link add name wire netns alpha type veth peer name wire netns beta
number=0
for host in alpha beta; do
	ip -n $host address add 10.0.0.$((number += 1))/24 dev wire
	ip -n $host link set lo up
	ip -n $host link set wire up
done
for host in alpha beta; do
	until ip -n $host link show wire | grep -q "state UP"; do sleep 0.1; done
done
echo ready
cat
