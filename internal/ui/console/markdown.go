package console

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/sop-operator/sop-operator/internal/spec/binding"
	"github.com/sop-operator/sop-operator/internal/value/jsonvalue"
)

// prose has no parser for HTML, which so stays text: a runbook's <pod-name> is meant to be read.
var prose = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), is(parser.NewHTMLBlockParser()))...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), is(parser.NewRawHTMLParser()))...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(confiner{}, 0)),
	)),
	goldmark.WithExtensions(
		// The default alignment is an inline style, which the content security policy refuses.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.TaskList,
	),
)

func is[Parser comparable](p Parser) func(util.PrioritizedValue) bool {
	return func(v util.PrioritizedValue) bool { other, ok := v.Value.(Parser); return ok && other == p }
}

func markdown(source string) (template.HTML, error) {
	var html strings.Builder
	err := prose.Convert([]byte(source), &html)
	return template.HTML(html.String()), err
}

var outwardLink = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// confiner turns an image into a link, so that nothing is loaded.
// It turns a link into text unless it leads to the web or to mail.
type confiner struct{}

func (c confiner) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	c.confine(document, reader.Source())
}

func (c confiner) confine(parent ast.Node, source []byte) {
	for node, next := parent.FirstChild(), ast.Node(nil); node != nil; node = next {
		next = node.NextSibling()
		c.confine(node, source)
		link := ast.NewLink()
		switch node := node.(type) {
		case *ast.Heading:
			// Below those of the page.
			node.Level = min(node.Level+2, 6)
			continue
		case *ast.Link:
			link.Destination = node.Destination
		case *ast.Image:
			link.Destination = node.Destination
		case *ast.AutoLink:
			link.Destination = node.URL(source)
			node.AppendChild(node, ast.NewString(node.Label(source)))
		default:
			continue
		}
		if !outwardLink.Match(link.Destination) {
			for node.HasChildren() {
				parent.InsertBefore(parent, node, node.FirstChild())
			}
			parent.RemoveChild(parent, node)
			continue
		}
		link.SetAttributeString("target", "_blank")
		link.SetAttributeString("rel", "noopener noreferrer")
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
		parent.ReplaceChild(parent, node, link)
	}
}

// filledMarkdown is markdown for a body with expressions. Their values are inserted
// after the Markdown is read, so that a value stays text and cannot make a link.
func filledMarkdown(source string, values map[string]any) (template.HTML, error) {
	mark := "x" + rand.Text()
	var inText, inLinks []string
	marked, err := binding.Expressions.Replace(source, func(b binding.Binding) (string, error) {
		standIn := fmt.Sprintf("%s%dx", mark, len(inText))
		value := jsonvalue.Text(values[b.Text])
		inText = append(inText, standIn, template.HTMLEscapeString(value))
		inLinks = append(inLinks, standIn, url.QueryEscape(value))
		return standIn, nil
	})
	if err != nil || len(values) == 0 {
		return markdown(source)
	}
	page, err := markdown(marked)
	linked := linkTarget.ReplaceAllStringFunc(string(page), strings.NewReplacer(inLinks...).Replace)
	return template.HTML(strings.NewReplacer(inText...).Replace(linked)), err
}

var linkTarget = regexp.MustCompile(`<a href="[^"]*"`)
