// Package vault encrypts the secrets that a run must keep, so that its journal does not give them away.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// KeySize is the length of a key, in bytes.
const KeySize = 32

// Cipher returns AES-GCM with a random nonce, for a key of [KeySize].
func Cipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// A Vault encrypts with the key in a file, which it makes when first needed. It is safe for concurrent use.
type Vault struct{ cipher func() (cipher.AEAD, error) }

// New returns the vault of a key file, and touches nothing yet.
func New(file string) *Vault {
	return &Vault{sync.OnceValues(func() (cipher.AEAD, error) {
		key, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			if err = create(file); err == nil {
				key, err = os.ReadFile(file)
			}
		}
		if err != nil {
			return nil, err
		}
		return Cipher(key)
	})}
}

// create links a whole file into place, so that of two processes one wins, and both use its key.
func create(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(file), "key-")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = io.CopyN(staged, rand.Reader, KeySize)
	if err = errors.Join(err, staged.Sync(), staged.Close()); err == nil {
		err = os.Link(staged.Name(), file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Seal encrypts each value. Without a usable key it keeps none, so they cannot be used, but do not leak.
func (v *Vault) Seal(secrets map[string][]byte) map[string][]byte {
	return v.each(secrets, func(c cipher.AEAD, value []byte) ([]byte, error) { return c.Seal(nil, nil, value, nil), nil })
}

// Open undoes Seal, and leaves out what was sealed with another key.
func (v *Vault) Open(sealed map[string][]byte) map[string][]byte {
	return v.each(sealed, func(c cipher.AEAD, value []byte) ([]byte, error) { return c.Open(nil, nil, value, nil) })
}

func (v *Vault) each(values map[string][]byte, convert func(cipher.AEAD, []byte) ([]byte, error)) map[string][]byte {
	converted := map[string][]byte{}
	for name, value := range values {
		c, err := v.cipher()
		if err == nil {
			value, err = convert(c, value)
		}
		if err == nil {
			converted[name] = value
		}
	}
	return converted
}
