package views

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A model can be talked into writing anything, and some Markdown costs the square of its length:
// nested brackets and quotes, a wide table of short rows, one long address used by many links.
const (
	markdownLimit = 64 << 10
	cellLimit     = 50_000
	addressLimit  = 1 << 10
)

// fitForMarkdown is false of a text that is better shown as it is.
func fitForMarkdown(content string) bool {
	rows, columns := 0, 0
	for line := range strings.Lines(content) {
		rows, columns = rows+1, max(columns, strings.Count(line, "|"))
	}
	return len(content) <= markdownLimit && rows*columns <= cellLimit
}

// With no parser for HTML, tags stay text. A style attribute would break the CSP.
var markdownEngine = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.Linkify, extension.CJK,
	),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// markdown draws text that nobody vouches for. It loads nothing, and links only to other sites and to mail.
func markdown(content string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		source := []byte(content)
		document := markdownEngine.Parser().Parse(text.NewReader(source))
		defuse(document, source)
		return markdownEngine.Renderer().Render(w, source, document)
	})
}

func defuse(node ast.Node, source []byte) {
	for child := node.FirstChild(); child != nil; {
		next := child.NextSibling()
		defuse(child, source)
		child = next
	}
	switch node := node.(type) {
	case *ast.Heading:
		node.Level = min(node.Level+2, 6) // Below the page's and the card's own.
	case *ast.Image:
		link := ast.NewLink()
		link.Destination = node.Destination
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
		node.Parent().ReplaceChild(node.Parent(), node, link)
		defuseLink(link)
	case *ast.Link:
		defuseLink(node)
	case *ast.AutoLink:
		link := ast.NewLink()
		link.Destination = node.URL(source)
		if node.AutoLinkType == ast.AutoLinkEmail {
			link.Destination = append([]byte("mailto:"), link.Destination...)
		}
		link.AppendChild(link, ast.NewString(node.Label(source)))
		node.Parent().ReplaceChild(node.Parent(), node, link)
		defuseLink(link)
	}
}

// defuseLink leaves only the words of a link that is not to be followed.
func defuseLink(link *ast.Link) {
	if leadsAway(link.Destination) {
		link.Title = nil
		if !link.HasChildren() {
			link.AppendChild(link, ast.NewString(link.Destination))
		}
		link.SetAttributeString("rel", "nofollow noopener noreferrer")
		link.SetAttributeString("target", "_blank")
		return
	}
	parent := link.Parent()
	for link.HasChildren() {
		parent.InsertBefore(parent, link, link.FirstChild())
	}
	parent.RemoveChild(parent, link)
}

func leadsAway(address []byte) bool {
	if len(address) > addressLimit {
		return false
	}
	target, err := url.Parse(string(address))
	return err == nil && (target.Scheme == "mailto" || target.Host != "" && (target.Scheme == "http" || target.Scheme == "https"))
}
