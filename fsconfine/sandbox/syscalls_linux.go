package sandbox

import (
	"math"
	"slices"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"
)

const (
	allow       = seccomp.ActionAllow
	ask         = seccomp.ActionUserNotify // the referee
	refuse      = seccomp.ActionErrno | seccomp.Action(unix.EPERM)
	unknown     = seccomp.ActionErrno | seccomp.Action(unix.ENOSYS) // programs then try an older way
	unsupported = seccomp.ActionErrno | seccomp.Action(unix.EOPNOTSUPP)
)

const (
	signalCalls     = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
	schedulingCalls = "sched_setaffinity sched_setattr sched_setparam sched_setscheduler"
)

const socketTypeMask = 0xf // the rest is flags

// syscallRules takes the IDs of the helper and of its confined thread, which
// shares the commands' Landlock domain and so gets no protection from it.
func syscallRules(p plan, helper, thread int) []rule {
	rules := []rule{
		on(`mount umount2 pivot_root chroot setns open_tree open_tree_attr move_mount mount_setattr
			fsopen fsconfig fsmount fspick open_by_handle_at fanotify_init quotactl quotactl_fd
			bpf perf_event_open userfaultfd syslog acct swapon swapoff reboot vhangup iopl ioperm
			init_module finit_module delete_module kexec_load kexec_file_load settimeofday clock_settime`, refuse),
		// A filter cannot see what clone3 and io_uring are asked to do. Keyrings have no namespace.
		on("clone3 io_uring_setup io_uring_enter io_uring_register add_key request_key keyctl", unknown),
		on("clone unshare", refuse, hasAny(0, unix.CLONE_NEWUSER)),
		on("ioctl", refuse, is(1, unix.TIOCSTI)),
		on("ioctl", refuse, is(1, unix.TIOCLINUX)),

		on("setrlimit", refuse, is(0, markResource)),
		on("prlimit64", allow, is(0, 0), []seccomp.Condition{{Argument: 2, Operation: seccomp.Equal}}),
		on("prlimit64", refuse, is(1, markResource), hasAny(2, math.MaxUint64)),

		on(signalCalls, refuse, is(0, helper)),
		on("kill tkill rt_sigqueueinfo", refuse, is(0, thread)),
	}
	if p.Tier == TierNamespaces {
		// The helper's threads share its limits, and any ID might be one of theirs.
		rules = append(rules, on("prlimit64", refuse, hasAny(0, math.MaxUint32), hasAny(2, math.MaxUint64)))
	} else {
		rules = slices.Concat(rules, sharedProcessRules(p), sharedFileRules(p))
	}
	return append(rules, socketRules(p)...)
}

// sharedProcessRules stand in for the PID and IPC namespaces.
func sharedProcessRules(p plan) []rule {
	const ioPriorityOfProcess, fioSetOwner = 1, 0x8901
	rules := []rule{
		on(`shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
			pidfd_open pidfd_send_signal`, unknown),
		on(schedulingCalls+" prlimit64", ask, hasAny(0, math.MaxUint32)),
		on("setpriority", ask, is(0, unix.PRIO_PROCESS)),
		on("ioprio_set", ask, is(0, ioPriorityOfProcess)),
		on("setpriority ioprio_set", refuse),
		// A file's owner gets signals. These name it where a filter cannot look.
		on("fcntl", refuse, is(1, unix.F_SETOWN_EX)),
		on("ioctl", refuse, is(1, fioSetOwner)),
		on("ioctl", refuse, is(1, unix.SIOCSPGRP)),
		on("ioctl", ask, is(1, unix.TIOCGPTPEER)),
	}
	if p.Kernel.LandlockABI < abiScopes {
		rules = append(rules, on(signalCalls, ask), on("fcntl", ask, is(1, unix.F_SETOWN)))
	}
	return rules
}

// sharedFileRules do what read-only mounts would, and Landlock does not.
func sharedFileRules(p plan) []rule {
	const setExtendedFlags, setGeneration = 0x401c5820, 0x40087602 // FS_IOC_FSSETXATTR, FS_IOC_SETVERSION
	rules := []rule{
		on("chmod fchmod", refuse, hasAny(1, unix.S_ISUID)),
		on("fchmodat fchmodat2", refuse, hasAny(2, unix.S_ISUID)),
		on(attributeCallNames(), ask),
		on("setxattrat removexattrat", unknown),
	}
	// These change a file that is open only for reading.
	for _, request := range []int{unix.FS_IOC_SETFLAGS, setExtendedFlags, setGeneration, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY} {
		rules = append(rules, on("ioctl", unsupported, is(1, request)))
	}
	if p.Kernel.LandlockABI < abiTruncate {
		// Landlock then asks for the right to write only of an open for writing.
		const mask = unix.O_ACCMODE | unix.O_TRUNC
		rules = append(rules, on("truncate", refuse), on("openat2", unknown))
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			rules = append(rules, on("open", refuse, masked(1, mask, mode|unix.O_TRUNC)), on("openat", refuse, masked(2, mask, mode|unix.O_TRUNC)))
		}
	}
	if p.ServeCopies {
		rules = append(rules, copyRules()...)
	}
	if p.Layout.at(hostMemory) != writable { // or else nothing is served there, and a signal could fail these calls for nothing
		rules = append(rules, sharedMemoryRules()...)
	}
	return rules
}

// socketRules list what is allowed, since some families, such as vsock, pass
// through a network namespace.
func socketRules(p plan) []rule {
	ofType := func(kind uint32) []seccomp.Condition { return masked(1, socketTypeMask, kind) }
	var rules []rule
	if p.unixSockets() {
		rules = append(rules, on("socket socketpair", allow, is(0, unix.AF_UNIX)))
	} else {
		rules = append(rules,
			on("socketpair", allow, is(0, unix.AF_UNIX), ofType(unix.SOCK_STREAM)),
			on("socketpair", allow, is(0, unix.AF_UNIX), ofType(unix.SOCK_SEQPACKET)))
		if p.Kernel.LandlockABI >= abiSocketPaths { // one of a datagram pair can send to any name
			rules = append(rules, on("socketpair", allow, is(0, unix.AF_UNIX)))
		}
	}
	internet := allow
	if !p.Network && p.Tier == TierLandlock {
		internet = ask
		rules = append(rules, sharedLoopbackRules()...)
		rules = append(rules, // unlike a datagram socket, these reach nothing without a connect
			on("socket", ask, is(0, unix.AF_UNIX), ofType(unix.SOCK_STREAM)),
			on("socket", ask, is(0, unix.AF_UNIX), ofType(unix.SOCK_SEQPACKET)))
	}
	for _, family := range []int{unix.AF_INET, unix.AF_INET6} {
		rules = append(rules,
			on("socket", internet, is(0, family), ofType(unix.SOCK_STREAM), is(2, 0)),
			on("socket", internet, is(0, family), ofType(unix.SOCK_STREAM), is(2, unix.IPPROTO_TCP)),
			on("socket", internet, is(0, family), ofType(unix.SOCK_DGRAM), is(2, 0)),
			on("socket", internet, is(0, family), ofType(unix.SOCK_DGRAM), is(2, unix.IPPROTO_UDP)))
		if internet == allow { // as ping uses
			rules = append(rules, on("socket", allow, is(0, family), ofType(unix.SOCK_DGRAM)))
		}
	}
	// This is how programs list interfaces. Changing any takes a capability.
	rules = append(rules, on("socket", allow, is(0, unix.AF_NETLINK), is(2, unix.NETLINK_ROUTE)))
	return append(rules, on("socket socketpair", refuse))
}

// sharedLoopbackRules leave the referee the only way to connect a socket.
func sharedLoopbackRules() []rule {
	option := func(level, name int) []seccomp.Condition { return slices.Concat(is(1, level), is(2, name)) }
	rules := []rule{
		on("bind listen connect", ask),
		// Fast open connects by sending.
		on("sendto sendmmsg", unsupported, hasAny(3, unix.MSG_FASTOPEN)),
		on("sendmsg", unsupported, hasAny(2, unix.MSG_FASTOPEN)),
		on("setsockopt", unsupported, option(unix.IPPROTO_TCP, unix.TCP_FASTOPEN_CONNECT)),
		// These can send packets by way of another address.
		on("setsockopt", refuse, option(unix.IPPROTO_IP, unix.IP_OPTIONS)),
		on("setsockopt", refuse, option(unix.IPPROTO_IPV6, unix.IPV6_RTHDR)),
		on("setsockopt", refuse, option(unix.IPPROTO_IPV6, unix.IPV6_2292PKTOPTIONS)),
		// This would share a port of the host's, and take its connections. Many servers
		// ask for it and never need it, so the referee reports success and does nothing.
		on("setsockopt", ask, option(unix.SOL_SOCKET, unix.SO_REUSEPORT)),
		// See answerForUDP.
		on("sendto", ask, hasAny(4, math.MaxUint64)),
		on("setsockopt", ask, option(unix.IPPROTO_IPV6, unix.IPV6_V6ONLY)),
	}
	// The kernel announces on the real network that a socket has joined a group.
	for _, name := range []int{unix.IP_ADD_MEMBERSHIP, unix.IP_ADD_SOURCE_MEMBERSHIP, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP} {
		rules = append(rules, on("setsockopt", refuse, option(unix.IPPROTO_IP, name)))
	}
	for _, name := range []int{unix.IPV6_JOIN_GROUP, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP} {
		rules = append(rules, on("setsockopt", refuse, option(unix.IPPROTO_IPV6, name)))
	}
	return rules
}
