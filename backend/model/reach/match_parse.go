package reach

import (
	"fmt"
	"slices"
	"strings"
)

// deepestMatch bounds the nesting of parentheses, as OVN does.
const deepestMatch = 100

// parser keeps its first error, and then sees only the end of the text.
type parser struct {
	lexer
	depth int
	err   error
}

// parse fails on what OVN would refuse. A field that OVN may know and a walk does not becomes an unreadable term.
func parse(text string) (term, error) {
	p := &parser{lexer: lexer{rest: text}}
	p.take()
	t := p.expression(false)
	if p.token != "" {
		p.fail("unexpected %s", p.token)
	}
	return t, p.err
}

func (p *parser) fail(format string, args ...any) term {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.lexer = lexer{}
	return constant(false)
}

func (p *parser) take() string {
	token, err := p.next()
	if err != nil {
		p.fail("%w", err)
	}
	return token
}

func (p *parser) accept(token string) bool {
	if p.token != token {
		return false
	}
	p.take()
	return true
}

func join(all bool, terms []term) term {
	switch {
	case len(terms) == 1:
		return terms[0]
	case all:
		return allOf(slices.Clone(terms))
	}
	return anyOf(slices.Clone(terms))
}

func (p *parser) expression(negate bool) term {
	terms := append(make([]term, 0, 8), p.operand(negate))
	operator := p.token
	for (operator == "&&" || operator == "||") && p.accept(operator) {
		terms = append(terms, p.operand(negate))
	}
	if p.token == "&&" || p.token == "||" {
		return p.fail("&& and || are mixed without parentheses")
	}
	return join((operator == "&&") != negate, terms)
}

func (p *parser) operand(negate bool) term {
	hasNot := p.accept("!")
	negate = negate != hasNot
	if p.accept("(") {
		p.depth++
		if p.depth > deepestMatch {
			return p.fail("parentheses nest too deeply")
		}
		inner := p.expression(negate)
		p.depth--
		if !p.accept(")") {
			return p.fail("a parenthesis is not closed")
		}
		return inner
	}
	var t term
	if isSymbol(p.token) {
		symbol := p.take()
		if !isRelation(p.token) {
			return p.predicate(symbol, negate)
		}
		relation := p.take()
		t = p.comparison(symbol, relation, p.constants(), negate)
	} else {
		values := p.constants()
		if !isRelation(p.token) {
			if len(values) != 1 || (values[0] != "0" && values[0] != "1") {
				return p.fail("a constant stands alone")
			}
			return constant((values[0] == "1") != negate)
		}
		t = p.reversed(values, negate)
	}
	if hasNot {
		return p.fail("! needs parentheses around a comparison")
	}
	return t
}

// mirrored turns a relation round, and opposite negates it.
var (
	mirrored = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
	opposite = map[string]string{"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
)

func isRelation(token string) bool { return mirrored[token] != "" }

// reversed reads the rest of "80 == tcp.dst", or of a range such as "80 <= tcp.dst <= 90".
func (p *parser) reversed(values []string, negate bool) term {
	first, symbol := p.take(), p.take()
	if !isSymbol(symbol) {
		return p.fail("a comparison has no field")
	}
	t := p.comparison(symbol, mirrored[first], values, negate)
	if !isRelation(p.token) {
		return t
	}
	second := p.take()
	if first[0] != second[0] || (first[0] != '<' && first[0] != '>') {
		return p.fail("a range's relations disagree")
	}
	return join(!negate, []term{t, p.comparison(symbol, second, p.constants(), negate)})
}

func (p *parser) constants() []string {
	if !p.accept("{") {
		return []string{p.constant()}
	}
	values := []string{p.constant()}
	for p.accept(","); p.err == nil && !p.accept("}"); p.accept(",") {
		values = append(values, p.constant())
	}
	return values
}

func (p *parser) constant() string {
	token := p.take()
	if token == "" || isSymbol(token) || !inWord(token[0]) && token[0] != '"' {
		p.fail("a value is missing")
	}
	return token
}

func (p *parser) predicate(symbol string, negate bool) term {
	t, known := predicates[symbol]
	switch {
	case known && negate:
		return p.fail("%s cannot be negated", symbol)
	case known:
		return t
	case flags[symbol]:
		return constant(negate)
	case p.accept("("): // a function, such as is_chassis_resident
		p.constant()
		if !p.accept(")") {
			return p.fail("a parenthesis is not closed")
		}
	}
	return unknownSymbol(symbol)
}

// unknownSymbol can still rule a packet out by its first word: tcp.flags needs TCP.
func unknownSymbol(symbol string) term {
	t := unreadable("a trace does not follow " + symbol)
	family, _, _ := strings.Cut(symbol, ".")
	if needed := predicates[family]; needed != nil {
		return allOf{needed, t}
	}
	return t
}

func (p *parser) comparison(symbol, relation string, values []string, negate bool) term {
	if negate {
		relation = opposite[relation]
	}
	if len(values) > 1 && relation != "==" && relation != "!=" {
		return p.fail("%s takes one value", relation)
	}
	terms := make([]term, len(values))
	for i, value := range values {
		var err error
		terms[i], err = compare(symbol, relation, value)
		if err != nil {
			return p.fail("%s %s %s: %w", symbol, relation, value, err)
		}
	}
	return join(relation == "!=", terms)
}
