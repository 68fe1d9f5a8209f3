package provider

// A wireForm is the encoding of a message.
type wireForm struct {
	key   string
	bytes []byte
}

// Wire returns encode's result, and remembers it while key stays the same. An
// adapter uses it to encode each message once rather than once a request, so
// key must cover everything that encode depends on besides the message.
func (m *Message) Wire(key string, encode func(*Message) []byte) []byte {
	if form := m.wire.Load(); form != nil && form.key == key {
		return form.bytes
	}
	form := &wireForm{key: key, bytes: encode(m)}
	m.wire.Store(form)
	return form.bytes
}
