package redact

import (
	"slices"
	"sync"
	"sync/atomic"
)

// maxLearned bounds the cost in a server that refreshes tokens for months. Those that it forgets are long out of use.
const maxLearned = 512

var (
	learning sync.Mutex
	learned  atomic.Pointer[[]string] // oldest first
)

// Learn adds secrets that the process has come by while running, such as a refreshed
// token, to the host's own keys in every Redactor, also those that exist already.
// A [Writer] keeps the keys that it began with.
func Learn(secrets ...string) {
	learning.Lock()
	defer learning.Unlock()
	var all []string
	if before := learned.Load(); before != nil {
		all = *before
	}
	for _, secret := range secrets {
		if secret != "" && !slices.Contains(all, secret) {
			all = append(slices.Clone(all[max(0, len(all)+1-maxLearned):]), secret)
			learned.Store(new(all))
		}
	}
}

// A ruleSource makes a Redactor's rules, and makes them again when more has been learned.
type ruleSource struct {
	given []string
	made  atomic.Pointer[rules]
}

func (s *ruleSource) current() *rules {
	latest := learned.Load()
	if made := s.made.Load(); made != nil && made.learned == latest {
		return made
	}
	secrets := s.given
	if latest != nil {
		secrets = slices.Concat(secrets, *latest)
	}
	made := newRules(secrets)
	made.learned = latest
	s.made.Store(made)
	return made
}
