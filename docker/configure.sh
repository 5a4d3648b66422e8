#!/bin/sh
# Runs inside a new Debian system once its packages are in, whichever way it was made.
set -eu

groupadd --gid 1000 agent
useradd --uid 1000 --gid 1000 --no-create-home --home-dir /home/agent --shell /bin/bash agent
install -d -o agent -g agent /project /home/agent

# No program gives a command more rights than it has.
find / -xdev -type f -perm /6000 -exec chmod ug-s {} +

# Nothing of the machine that built the image stays in it.
echo sandbox >/etc/hostname
echo '127.0.0.1 localhost sandbox' >/etc/hosts
: >/etc/resolv.conf
: >/etc/machine-id
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/auth.conf /etc/apt/auth.conf.d/* \
	/etc/apt/apt.conf.d/*proxy* /etc/apt/apt.conf.d/99mmdebstrap /etc/mailname /var/lib/dbus/machine-id \
	/var/lib/apt/lists/* /var/cache/apt/archives/*.deb /var/cache/apt/*.bin
find /var/log -type f -delete
