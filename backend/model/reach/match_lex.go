package reach

import (
	"errors"
	"strings"
)

// lexer cuts a match into operators, strings with their quotes, and words. The empty token is the end.
type lexer struct {
	rest  string
	token string
}

var operators = [...]string{"&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "(", ")", "{", "}", ","}

// next moves on, and returns the token that it has passed.
func (l *lexer) next() (passed string, err error) {
	passed = l.token
	if err := l.skipBlanks(); err != nil {
		return passed, err
	}
	length := l.measure()
	if length == 0 && l.rest != "" {
		return passed, errors.New("a stray character or an open quote")
	}
	l.token, l.rest = l.rest[:length], l.rest[length:]
	return passed, nil
}

func (l *lexer) skipBlanks() error {
	for {
		l.rest = strings.TrimLeft(l.rest, " \t\r\n")
		switch {
		case strings.HasPrefix(l.rest, "//"):
			_, l.rest, _ = strings.Cut(l.rest, "\n")
		case strings.HasPrefix(l.rest, "/*"):
			comment, rest, closed := strings.Cut(l.rest[2:], "*/")
			if !closed || strings.Contains(comment, "\n") {
				return errors.New("a comment that does not end on its line")
			}
			l.rest = rest
		default:
			return nil
		}
	}
}

func (l *lexer) measure() int {
	rest := l.rest
	if strings.HasPrefix(rest, `"`) {
		for i := 1; i < len(rest); i++ {
			switch rest[i] {
			case '\\':
				i++
			case '"':
				return i + 1
			}
		}
		return 0
	}
	length := 0
	for length < len(rest) && inWord(rest[length]) && !strings.HasPrefix(rest[length:], "//") && !strings.HasPrefix(rest[length:], "/*") {
		length++
	}
	if length > 0 {
		return length
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			return len(operator)
		}
	}
	return 0
}

func isLetter(c byte) bool { return c == '_' || ('a' <= c|0x20 && c|0x20 <= 'z') }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// inWord takes in masks, bit ranges and the marks of sets and groups.
func inWord(c byte) bool { return isLetter(c) || isDigit(c) || strings.IndexByte(".:/[]$@", c) >= 0 }

// isSymbol tells a field or a predicate from a constant. An IPv6 or Ethernet address may start with a letter too.
func isSymbol(token string) bool {
	return token != "" && isLetter(token[0]) && !strings.Contains(token, ":")
}
