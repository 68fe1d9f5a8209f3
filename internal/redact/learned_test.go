package redact

import (
	"strconv"
	"strings"
	"testing"
)

func TestALearnedSecretIsHiddenByRedactorsThatExistAlready(t *testing.T) {
	t.Cleanup(func() { learned.Store(nil) })
	const given, later = "given-0123456789", "later-0123456789"
	r := New(given).InCommands()
	if got := r.String(later); got != later {
		t.Fatalf("before it was learned: %s", got)
	}
	for i := range maxLearned {
		Learn("earlier-secret-" + strconv.Itoa(i))
	}
	Learn(later, "")
	for _, got := range []string{r.String(given + " " + later), r.Known(given + " " + later)} {
		if strings.Contains(got, "0123456789") {
			t.Errorf("a secret is left in %s", got)
		}
	}
	if kept := len(*learned.Load()); kept != maxLearned {
		t.Errorf("%d secrets are kept", kept)
	}
}
