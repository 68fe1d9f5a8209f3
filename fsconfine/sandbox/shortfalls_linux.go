package sandbox

import (
	"io/fs"
	"strings"
)

// gVisorBuild is the date that gVisor gives its kernel, whatever release it claims.
const gVisorBuild = "#1 SMP Sun Jan 10 15:06:54 PST 2016"

// RefusesMoves reports whether Landlock is so old that commands cannot rename or link a file into another folder.
func (s *Sandbox) RefusesMoves() bool { return refusesMoves(s.Tier(), s.plan.Kernel.LandlockABI) }

func refusesMoves(tier Tier, abi int) bool { return tier == TierLandlock && abi < abiRefer }

// shortfalls says what the machine with that root folder lacks, and how to get it.
func shortfalls(root fs.FS, tier Tier, abi int) (found []string) {
	read := func(name string) string {
		content, _ := fs.ReadFile(root, name) // a kernel without the setting has no such file
		return strings.TrimSpace(string(content))
	}
	has := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	add := func(applies bool, text string) {
		if applies {
			found = append(found, text)
		}
	}
	if strings.Contains(read("proc/version"), gVisorBuild) {
		add(tier != TierNone, "this is gVisor, which imitates Linux only in part; the sandbox is untested on it")
		add(tier == TierNone, "this is gVisor, which lacks what the sandbox needs; use another container runtime, "+
			"or pass --sandbox off if the container holds nothing that commands must not reach")
		return found
	}
	if tier == TierNamespaces {
		return nil
	}
	inContainer := has(".dockerenv") || has("run/.containerenv") || has("run/secrets/kubernetes.io")
	add(!inContainer && read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
		"AppArmor restricts user namespaces; for the first tier, install rssrun as /usr/local/bin/rssrun and, from the release's folder, run: "+
			"sudo install -m 0644 deploy/rssrun.apparmor /etc/apparmor.d/rssrun && sudo apparmor_parser -r /etc/apparmor.d/rssrun")
	add(read("proc/sys/kernel/unprivileged_userns_clone") == "0",
		"user namespaces are for root only; for the first tier, run: sudo sysctl kernel.unprivileged_userns_clone=1")
	add(read("proc/sys/user/max_user_namespaces") == "0",
		"user namespaces are turned off; for the first tier, run: sudo sysctl user.max_user_namespaces=15000")
	add(!has("proc/self/ns/user"), "this kernel has no user namespaces; the first tier needs one built with CONFIG_USER_NS")
	add(len(found) == 0 && inContainer, "this container refuses user namespaces or mounts in them; Docker allows both with --security-opt seccomp=unconfined "+
		"--security-opt apparmor=unconfined --security-opt systempaths=unconfined, which weakens the container itself")
	add(len(found) == 0 && strings.Contains(read("proc/self/status"), "Seccomp:\t2"),
		"rssrun runs under a seccomp filter, such as a container's or systemd's RestrictNamespaces=; the first tier needs one that allows user namespaces and mounts")

	add(abi == 0, "Landlock is missing; the second tier needs Linux 5.13 or later, with landlock in its lsm= boot option")
	add(refusesMoves(tier, abi), "this Landlock is too old to let commands rename or link a file into another folder, so cargo, npm and others can fail; "+
		"Linux 5.19 or the first tier mends that")
	scope := read("proc/sys/kernel/yama/ptrace_scope")
	add(tier == TierLandlock && (scope == "2" || scope == "3"), "kernel.yama.ptrace_scope is "+scope+", so the second tier may be unable to read what "+
		"commands ask for, and then refuses every chmod and connection; set it to 1, or get the first tier")
	return found
}
