package ovn

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"ovnsight/ovn/row"
)

// decoder reads OVSDB's JSON token by token.
type decoder struct {
	*jsontext.Decoder
	*scratch
}

// scratch is the memory that a decoder reuses from value to value.
type scratch struct {
	// The fixed sizes of these two keep memory flat while rows come and go.
	recentTexts [1 << 13]string
	recentMaps  [1 << 8]map[string]string
	seed        maphash.Seed
	ids         *idTable // nil outside a load

	unquoted []byte
	pairs    [][2]string
	uuidList []row.UUID
	textList []string
	// lastTexts is the set of strings that was read last. A port's port_security is usually its addresses again.
	lastTexts []string
}

// mismatch is well-formed JSON of an unexpected shape. Unlike after any other error, the stream can be read on.
type mismatch string

func (m mismatch) Error() string { return string(m) }

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func newDecoder(r io.Reader) *decoder {
	return &decoder{jsontext.NewDecoder(r, lenient), &scratch{seed: maphash.MakeSeed()}}
}

// over returns a decoder of r that shares d's scratch memory.
func (d *decoder) over(r io.Reader) *decoder {
	return &decoder{jsontext.NewDecoder(r, lenient), d.scratch}
}

// expect fails, and consumes nothing, unless the next token is of the kind.
func (d *decoder) expect(kind jsontext.Kind) error {
	switch found := d.PeekKind(); found {
	case kind:
		return nil
	case jsontext.KindInvalid:
		if _, err := d.ReadToken(); err != nil {
			return err
		}
		return io.ErrUnexpectedEOF
	default:
		return mismatch(fmt.Sprintf("found %v in place of %v", found, kind))
	}
}

func (d *decoder) token(kind jsontext.Kind) error {
	if err := d.expect(kind); err != nil {
		return err
	}
	_, err := d.ReadToken()
	return err
}

// object calls member for each name, to consume its value. The name is valid only until the next read or peek.
func (d *decoder) object(member func(name []byte) error) error {
	if err := d.token('{'); err != nil {
		return err
	}
	for d.PeekKind() != '}' {
		name, err := d.bytes()
		if err != nil {
			return err
		}
		if err := member(name); err != nil {
			return err
		}
	}
	return d.token('}')
}

// array calls element to consume each value.
func (d *decoder) array(element func() error) error {
	if err := d.token('['); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		if err := element(); err != nil {
			return err
		}
	}
	return d.token(']')
}

// raw returns a copy of the next value.
func (d *decoder) raw() ([]byte, error) {
	value, err := d.ReadValue()
	return bytes.Clone(value), err
}

func (d *decoder) unmarshal(into any) error { return json.UnmarshalDecode(d.Decoder, into) }

// bytes reads a string, which is valid only until the next read or peek.
func (d *decoder) bytes() ([]byte, error) {
	if err := d.expect('"'); err != nil {
		return nil, err
	}
	quoted, err := d.ReadValue()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	// The only error left is invalid UTF-8, which has been replaced.
	d.unquoted, _ = jsontext.AppendUnquote(d.unquoted[:0], quoted)
	return d.unquoted, nil
}

func (d *decoder) text() (string, error) {
	b, err := d.bytes()
	return d.sharedText(b), err
}

func (d *decoder) integer() (int, error) {
	if err := d.expect('0'); err != nil {
		return 0, err
	}
	digits, err := d.ReadValue()
	if err != nil {
		return 0, err
	}
	n, err := strconv.Atoi(string(digits))
	if err != nil {
		return 0, mismatch("found a number that is not an integer")
	}
	return n, nil
}

func (d *decoder) boolean() (bool, error) {
	if d.PeekKind() == 't' {
		return true, d.token('t')
	}
	return false, d.token('f')
}

func parseUUID(b []byte) (row.UUID, error) {
	id, err := uuid.ParseBytes(b)
	if err != nil {
		return row.UUID{}, mismatch("found a malformed UUID")
	}
	return row.UUID(id), nil
}
