package reach

import (
	"errors"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"go4.org/netipx"
)

var (
	errRelation = errors.New("the field does not take that relation")
	errValue    = errors.New("the field does not take that value")
)

func compare(symbol, relation, value string) (term, error) {
	if field, is := numberFields[symbol]; is {
		return compareNumber(field, relation, value)
	}
	if field, is := addressFields[symbol]; is {
		return compareAddress(field, relation, value)
	}
	if symbol != "inport" && symbol != "outport" {
		return unknownSymbol(symbol), nil
	}
	if relation != "==" {
		return nil, errRelation
	}
	name, group := strings.CutPrefix(value, "@")
	if !group {
		var err error
		name, err = strconv.Unquote(value)
		if err != nil {
			return nil, errValue
		}
	}
	return portTest{name: name, group: group, out: symbol == "outport"}, nil
}

func compareNumber(field numberField, relation, value string) (term, error) {
	value, maskText, masked := strings.Cut(value, "/")
	number, ok := parseNumber(value)
	mask := uint16(math.MaxUint16)
	if masked && ok {
		mask, ok = parseNumber(maskText)
	}
	switch {
	case !ok:
		return nil, errValue
	case field.equalityOnly() && (masked || relation != "=="), masked && relation != "==" && relation != "!=":
		return nil, errRelation
	}
	t := numberTest{field: field, low: number & mask, high: number & mask, mask: mask}
	switch relation {
	case "<=", ">":
		t.low = 0
	case ">=", "<":
		t.high = math.MaxUint16
	}
	t.negate = relation == "!=" || relation == "<" || relation == ">"
	return t, nil
}

func parseNumber(text string) (uint16, bool) {
	digits, hexadecimal := strings.CutPrefix(strings.ToLower(text), "0x")
	base := 10
	if hexadecimal {
		base = 16
	} else if len(text) > 1 && text[0] == '0' {
		return 0, false
	}
	number, err := strconv.ParseUint(digits, base, 16)
	return uint16(number), err == nil
}

func compareAddress(field addressField, relation, value string) (term, error) {
	if relation != "==" && relation != "!=" {
		return unreadable("a trace does not put addresses in order"), nil
	}
	field.negate = relation == "!="
	if name, isSet := strings.CutPrefix(value, "$"); isSet {
		return setTest{field, name}, nil
	}
	value, maskText, masked := strings.Cut(value, "/")
	address, err := netip.ParseAddr(value)
	if err != nil || address.Is6() != field.six {
		return nil, errValue
	}
	prefix := netip.PrefixFrom(address, address.BitLen())
	if masked {
		length, ok := maskLength(maskText)
		prefix = netip.PrefixFrom(address, length).Masked()
		if !ok || !prefix.IsValid() {
			return unreadable("a trace does not follow the mask " + maskText), nil
		}
	}
	return prefixTest{field, prefix}, nil
}

// maskLength reads "24" or "255.255.255.0".
func maskLength(text string) (int, bool) {
	mask, err := netip.ParseAddr(text)
	if err != nil {
		length, ok := parseNumber(text)
		return int(length), ok
	}
	// From a mask of leading ones to the last address is a prefix of that length; from any other mask it is none.
	ones, ok := netipx.IPRangeFrom(mask, netipx.PrefixLastIP(netip.PrefixFrom(mask, 0))).Prefix()
	return ones.Bits(), ok
}
