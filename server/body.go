package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxBodyBytes = 8 << 20
	// smallBodyBytes is so little that each of an owner's requests can hold it at once.
	smallBodyBytes = 64 << 10
)

func errTooLarge(limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "the body may be %d MiB at most", limit>>20)
}

// readUpTo returns what it has read along with its refusal of a longer body.
func readUpTo(from io.Reader, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(from, limit+1))
	switch {
	case int64(len(body)) > limit:
		return body, errTooLarge(limit)
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "the body was cut short")
	}
	return body, nil
}

// withJSON decodes the body, whatever its Content-Type. A large one keeps a place among
// the owner's bodies while it is in use. A small one needs none, so stalled clients cannot hold it up.
func withJSON[T any](r *http.Request, who *owner, use func(*T) error) error {
	if r.ContentLength > maxBodyBytes {
		return errTooLarge(maxBodyBytes)
	}
	body, err := readUpTo(r.Body, smallBodyBytes)
	if len(body) > smallBodyBytes {
		if err := who.bodies.acquire(r.Context()); err != nil {
			return err
		}
		defer who.bodies.release()
		body, err = readUpTo(io.MultiReader(bytes.NewReader(body), r.Body), maxBodyBytes)
	}
	if err != nil {
		return err
	}
	var value T
	if err := decode(body, &value); err != nil {
		return err
	}
	return use(&value)
}

func decode(body []byte, value any) error {
	if !utf8.Valid(body) {
		return refuse(http.StatusBadRequest, "the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(value)
	_, untimely := errors.AsType[*time.ParseError](err)
	switch mismatch, mistyped := errors.AsType[*json.UnmarshalTypeError](err); {
	case mistyped && mismatch.Field != "":
		field := strings.TrimPrefix(mismatch.Field, "narrowing.")
		return refuse(http.StatusBadRequest, "%s cannot be this %.40s; /openapi.json gives its type", field, mismatch.Value)
	case untimely:
		return refuse(http.StatusBadRequest, `a time is written as "2030-05-04T10:00:00Z", or with an offset such as +02:00`)
	case mistyped, errors.Is(err, io.EOF):
		return refuse(http.StatusBadRequest, "the body must be a JSON object")
	case err != nil:
		return refuse(http.StatusBadRequest, "cannot read the body: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(http.StatusBadRequest, "the body has more after its JSON object")
	}
	return nil
}
