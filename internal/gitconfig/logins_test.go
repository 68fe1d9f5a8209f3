package gitconfig

import (
	"slices"
	"strings"
	"testing"
)

func TestLoginsAreFoundAndLeftOut(t *testing.T) {
	for text, secret := range map[string]string{
		"[remote \"o\"]\nurl = https://me:CANARY@example.test/a":             "CANARY",
		"[remote \"o\"]\r\nurl = https://me:CANARY%2F1@example.test/a\r\n":   "CANARY/1",
		"[remote \"o\"]\nurl = https://example.test/a?private_token=CANARY":  "CANARY",
		"# url = https://me:CANARY@example.test/a":                           "CANARY",
		"[url \"https://me:CANARY@example.test/\"]\ninsteadOf = a":           "CANARY",
		"[http]\nextraHeader = AUTHORIZATION: basic bWU6Q0FOQVJZ":            "CANARY",
		"[http]\nextraHeader = X-Id: CANARY":                                 "CANARY",
		"[http]\nproxy = me:CANARY@example.test":                             "CANARY",
		"[credential]\nhelper = \"!f() { echo password=CANARY; }; f\"":       "CANARY",
		"[filter \"f\"]\nclean = curl -u me:CANARY https://example.test/put": "CANARY",
	} {
		clean, had := WithoutLogins([]byte("[pull]\nrebase\n" + text))
		if !had || strings.Contains(string(clean), "CANARY") || strings.Contains(string(clean), "bWU6") || !strings.Contains(string(clean), "rebase") {
			t.Errorf("%q became %q", text, clean)
		}
		if found := Secrets([]byte(text)); !slices.Contains(found, secret) {
			t.Errorf("found %q in %q", found, text)
		}
	}
}

func TestTheFileOfACredentialStoreIsFound(t *testing.T) {
	for helper, want := range map[string]string{
		"store --file .git/logins":                ".git/logins",
		"store --file=$PWD/logins":                "./logins",
		`store  --file "$HOME/my logins"`:         "~/my logins",
		`!git credential-store --file /my\ login`: "/my login",
		"store":          "",
		"cache --file x": "",
	} {
		if got := (Setting{Key: "credential.https://example.test.helper", Value: helper}).StoreFile(); got != want {
			t.Errorf("%q names %q, want %q", helper, got, want)
		}
	}
}

func TestAConfigWithNoLoginStaysAsItIs(t *testing.T) {
	const text = "# mine\n[remote \"o\"]\nurl = ssh://git@example.test/a\npushurl = git@example.test:a\n[user]\nsigningKey = 0123456789ABCDEF\n" +
		"[branch \"sk-1234-a-long-branch-name\"]\nremote = o\nmerge = refs/heads/sk-1234-a-long-branch-name\n"
	if clean, had := WithoutLogins([]byte(text)); had || string(clean) != text || len(Secrets([]byte(text))) > 0 {
		t.Errorf("got %q and %q", clean, Secrets([]byte(text)))
	}
}
