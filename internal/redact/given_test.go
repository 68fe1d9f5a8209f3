package redact

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestASettingIsSecretByItsName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "id_rsa")
	for name, secret := range map[string]bool{
		"API_KEY": true, "KEYSTORE_BASE64": true, "sig": true, "X-Auth": true,
		"SSH_KEY_PATH": false, "--token-file": false, "SIG_ALG": false, "AUTHOR": false,
	} {
		if got := slices.Contains(InSetting(name, path), path); got != secret {
			t.Errorf("%s is secret: %t", name, got)
		}
	}
}
