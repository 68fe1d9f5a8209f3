package grants

import "github.com/rssrun/rssrun/fsconfine/sandbox"

// socketHint explains a kind of socket that this tier refuses, given a command's output in lower case.
func (c *Confinement) socketHint(output string) string {
	tier, network := c.sandbox.Tier(), c.options.Names.Of("Sandbox.Network")
	denied := containsAny(output, "not permitted", "permission denied", "family not supported", "eperm", "eacces")
	refused := denied && containsAny(output, "socket", "listen", "connect")
	muted := denied && containsAny(output, "sendto", "udp", ".bind(", "bind eperm") ||
		containsAny(output, "broken pipe", "epipe") && containsAny(output, "sendmsg", "udp", "dgram", "send epipe") ||
		containsAny(output, "timeout waiting to lock") // Gradle asks another Gradle for a lock by UDP
	switch {
	case tier == sandbox.TierNamespaces:
	case c.options.Network:
		if tier == sandbox.TierLandlock && denied && containsAny(output, "dial unix", "listen unix", "af_unix", "unix socket", ".sock", ".pipe", "_socket") {
			return "this machine's sandbox keeps commands from the host's Unix sockets, and with " + network +
				" an older kernel refuses their own too; the user can leave that out, or run `rssrun doctor` for a better tier"
		}
	case tier == sandbox.TierLandlock && (refused || muted):
		return "in this machine's sandbox commands reach only their own TCP listeners and socket files, " +
			"with no UDP or abstract sockets; the user can allow more with " + network
	case refused:
		return "on this machine commands have only TCP on loopback, and no UDP or Unix sockets; the user can allow more with " + network
	}
	return ""
}
