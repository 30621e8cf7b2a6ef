package expression

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Equality is a comparison such as trigger.status == "firing".
type Equality struct {
	Path Path
	Text string
}

// Equalities returns those that the expression joins with &&. It is false if one of them is.
// nothingElse reports whether they are all of the expression.
func (e *Expression) Equalities() (equalities []Equality, nothingElse bool) {
	parts := conjuncts(e.checked.NativeRep().Expr())
	for _, part := range parts {
		if equality, found := equalityOf(part); found {
			equalities = append(equalities, equality)
		}
	}
	return equalities, len(equalities) == len(parts)
}

// conjuncts returns the parts that a node joins with &&, or else the node.
func conjuncts(node ast.Expr) (parts []ast.Expr) {
	if node.AsCall().FunctionName() != operators.LogicalAnd {
		return []ast.Expr{node}
	}
	for _, operand := range node.AsCall().Args() {
		parts = append(parts, conjuncts(operand)...)
	}
	return parts
}

func equalityOf(node ast.Expr) (Equality, bool) {
	call := node.AsCall()
	if name := call.FunctionName(); name != operators.Equals && name != own(operators.Equals) {
		return Equality{}, false
	}
	path, isPath := pathOf(call.Args()[0])
	text, isText := call.Args()[1].AsLiteral().(types.String)
	return Equality{Path: path, Text: string(text)}, isPath && isText
}
