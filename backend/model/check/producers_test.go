package check

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// With one place to read, whoever meets a finding can tell when it is raised. A function whose name starts with
// sumUp only puts many such findings under one.
func TestEachRuleIsRaisedByOneFunction(t *testing.T) {
	users := map[string][]string{}
	var functions []*ast.FuncDecl
	for _, declaration := range declarations(t) {
		if function, is := declaration.(*ast.FuncDecl); is {
			if !strings.HasPrefix(function.Name.Name, "sumUp") {
				functions = append(functions, function)
			}
			continue
		}
		for node := range ast.Preorder(declaration) {
			if spec, is := node.(*ast.ValueSpec); is && len(spec.Values) == 1 && isRule(spec.Values[0]) {
				users[spec.Names[0].Name] = nil
			}
		}
	}
	if len(users) != len(Rules()) {
		t.Fatalf("%d rules are declared, and %d listed", len(users), len(Rules()))
	}
	for _, function := range functions {
		ast.Inspect(function.Body, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.SelectorExpr: // rule.Code raises nothing, and j.name is no rule
				_, plain := node.X.(*ast.Ident)
				return !plain
			case *ast.Ident:
				if known, isRule := users[node.Name]; isRule && !slices.Contains(known, function.Name.Name) {
					users[node.Name] = append(known, function.Name.Name)
				}
			}
			return true
		})
	}
	for rule, functions := range users {
		if len(functions) > 1 {
			t.Errorf("%s is raised by %s", rule, strings.Join(functions, " and "))
		}
	}
}

func isRule(value ast.Expr) bool {
	address, is := value.(*ast.UnaryExpr)
	if !is {
		return false
	}
	literal, is := address.X.(*ast.CompositeLit)
	if !is {
		return false
	}
	name, is := literal.Type.(*ast.Ident)
	return is && name.Name == "Rule"
}

func declarations(t *testing.T) (all []ast.Decl) {
	paths, _ := filepath.Glob("*.go") // the pattern is well formed
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, file.Decls...)
	}
	return all
}
