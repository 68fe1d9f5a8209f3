package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Packages stands for the user's package registries in a list of hosts.
const Packages = "packages"

// A pattern is HOST[:PORT], in one spelling. A destination is one with a port and no wildcard.
type pattern struct {
	host     string // a name in lower-case ASCII, or an address
	wildcard bool   // any name below host
	port     int    // 0 is any
}

func parsePattern(text string) (p pattern, err error) {
	invalid := func(advice string) (pattern, error) {
		if strings.Contains(text, "@") { // which may follow a password
			return pattern{}, fmt.Errorf("a host cannot have a login: %s", advice)
		}
		return pattern{}, fmt.Errorf("%.100q is not a host: %s", text, advice)
	}
	if strings.ContainsAny(text, "/@") {
		return invalid("give only HOST or HOST:PORT")
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if p.port, err = strconv.Atoi(port); err != nil || !IsPort(p.port) {
		return invalid("a port is a number from 1 to 65535")
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		p.host = address.Unmap().String()
		return p, nil
	}
	host, p.wildcard = strings.CutPrefix(host, "*.")
	host, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	if p.host = strings.TrimSuffix(host, "."); err != nil || !isName(p.host) || !utf8.ValidString(text) {
		return invalid("give one name or address, such as example.com, *.example.com or 10.0.0.5:8080")
	}
	return p, nil
}

// IsPort reports whether a number is a TCP port.
func IsPort(port int) bool { return port > 0 && port <= 65535 }

func isName(host string) bool {
	labels := strings.Split(host, ".")
	last := labels[len(labels)-1]
	if strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return false // a resolver or a proxy would read 127.1 or 0x7f000001 as an address
	}
	return len(host) <= 253 && !slices.ContainsFunc(labels, func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	})
}

func parseDestination(address string) (pattern, error) {
	to, err := parsePattern(address)
	if err == nil && (to.wildcard || to.port == 0) {
		err = fmt.Errorf("%.100q is not HOST:PORT", address)
	}
	return to, err
}

// parsePatterns leaves out [Packages], and whatever [Check] would refuse.
func parsePatterns(hosts []string) (patterns []pattern) {
	for _, host := range hosts {
		if p, err := parsePattern(host); err == nil && host != Packages {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func (p pattern) String() string {
	if p.port == 0 {
		return p.host
	}
	return net.JoinHostPort(p.host, strconv.Itoa(p.port))
}

// suggestion is the pattern that a user is offered for a destination.
func (p pattern) suggestion() pattern {
	if (p.port == 80 || p.port == 443) && p.host != Packages {
		p.port = 0
	}
	return p
}

func (p pattern) covers(other pattern) bool {
	if p.port != 0 && p.port != other.port {
		return false
	}
	if p.wildcard {
		return strings.HasSuffix(other.host, "."+p.host) || other.wildcard && other.host == p.host
	}
	return !other.wildcard && (p.host == other.host || p.isLocalhost() && other.isLocalhost())
}

func (p pattern) coveredBy(patterns []pattern) bool {
	return slices.ContainsFunc(patterns, func(allowed pattern) bool { return allowed.covers(p) })
}

func (p pattern) isLocalhost() bool {
	return !p.wildcard && (p.host == "localhost" || p.host == "127.0.0.1" || p.host == "::1")
}

// isLoopback reports whether a command means its own machine by a destination.
func (p pattern) isLoopback() bool {
	address, _ := netip.ParseAddr(p.host)
	return address.IsLoopback() || address.IsUnspecified() || strings.HasSuffix("."+p.host, ".localhost")
}

// Check reports the first of hosts that is not HOST[:PORT], *.DOMAIN[:PORT] or [Packages].
func Check(hosts []string) error {
	for _, host := range hosts {
		if _, err := parsePattern(host); err != nil {
			return err
		}
	}
	return nil
}

// Covers reports whether a list of hosts allows all that one more entry would.
func Covers(hosts []string, entry string) bool {
	if entry == Packages {
		return slices.Contains(hosts, Packages)
	}
	p, err := parsePattern(entry)
	return err == nil && p.coveredBy(parsePatterns(hosts))
}

// isPublic reports whether an address is on the internet, and not this machine's or its network's.
func isPublic(address netip.Addr) bool {
	if bytes := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10"}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}
