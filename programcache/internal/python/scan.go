package python

import (
	"slices"
	"strings"
)

// A token is a name, a string's text, one other character, or "\n" at the end of a logical line.
type token struct {
	text     string
	isString bool
	column   int
}

// tokenize splits any text, Python or not, and leaves out comments. An f-string that
// nests its own quotes comes in pieces, which does no harm to the search for imports.
func tokenize(source string) (tokens []token) {
	depth, lineStart := 0, 0
	for i := 0; i < len(source); {
		start, c := i, source[i]
		i++
		switch {
		case c == '#':
			for i < len(source) && source[i] != '\n' && source[i] != '\r' {
				i++
			}
		case c == '\\':
			i++
		case c == '\n', c == '\r':
			if lineStart = i; depth <= 0 {
				tokens, depth = append(tokens, token{text: "\n"}), 0
			}
		case c == '"', c == '\'':
			var text string
			text, i = cutString(source, start)
			tokens = append(tokens, token{text: text, isString: true, column: start - lineStart})
		case c > ' ':
			for isNameByte(c) && i < len(source) && isNameByte(source[i]) {
				i++
			}
			depth += strings.Count("([{", source[start:i]) - strings.Count(")]}", source[start:i])
			tokens = append(tokens, token{text: source[start:i], column: start - lineStart})
		}
	}
	return append(tokens, token{text: "\n"})
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// cutString returns the text of the literal at start, and where it ends.
func cutString(source string, start int) (text string, end int) {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	start += len(quote)
	for i := start; i < len(source); i++ {
		switch {
		case source[i] == '\\':
			i++
		case source[i] == quote[0] && strings.HasPrefix(source[i:], quote):
			return source[start:i], i + len(quote)
		case source[i] == '\n' && len(quote) == 1:
			return source[start:i], i
		}
	}
	return source[start:], len(source)
}

func (t token) is(texts ...string) bool { return !t.isString && slices.Contains(texts, t.text) }

// A reference is a module that a file may import. Its name starts with dots if it is relative.
type reference struct {
	name string
	// deferred is set in a function or under TYPE_CHECKING, where importing the file does not get to it.
	deferred bool
	// conditional is set in any block.
	conditional bool
}

// needs is what a source file asks for.
type needs struct {
	imports []reference
	// paths are the strings of lines that handle files, and those that follow a /.
	paths []string
	// importFolders are the strings of lines that handle sys.path.
	importFolders []string
	// dataPackages are those whose files it asks for by the package's name.
	dataPackages []string
	// readsData is set if it may find files by their place beside it, and findsModules if it imports by computed names.
	readsData, findsModules bool
}

func scan(source []byte) (n needs) {
	deferredBelow := -1 // the column of the outermost block that defers
	for tokens := tokenize(string(source)); len(tokens) > 0; {
		end := slices.IndexFunc(tokens, func(t token) bool { return t.is("\n") })
		line := tokens[:end]
		if tokens = tokens[end+1:]; len(line) == 0 {
			continue
		}
		if line[0].column <= deferredBelow {
			deferredBelow = -1
		}
		if deferredBelow < 0 && defers(line) {
			deferredBelow = line[0].column
		}
		n.addPaths(line)
		for _, name := range n.importsOf(line) {
			n.imports = append(n.imports, reference{name, deferredBelow >= 0, line[0].column > 0 || !line[0].is("import", "from")})
		}
	}
	return n
}

func defers(line []token) bool {
	if line[0].is("if") {
		return len(line) > 2 && line[len(line)-2].is("TYPE_CHECKING") && !line[1].is("not")
	}
	return line[0].is("def") || line[0].is("async") && len(line) > 1 && line[1].is("def")
}

func (n *needs) addPaths(line []token) {
	var handlesFiles, extendsPath bool
	for i, t := range line {
		attributeOf := func(name string) bool { return i >= 2 && line[i-2].is(name) && line[i-1].is(".") }
		nearby := t.is("__file__", "resources", "importlib_resources", "get_data", "PackageLoader")
		n.readsData = n.readsData || nearby
		extendsPath = extendsPath || t.is("path") && attributeOf("sys")
		handlesFiles = handlesFiles || nearby || t.is("join") && attributeOf("path") ||
			t.is("open", "Path", "joinpath", "with_name", "listdir", "glob", "FileSystemLoader")
	}
	for i, t := range line {
		switch {
		case !t.isString:
		case extendsPath:
			n.importFolders = append(n.importFolders, t.text)
		case handlesFiles, i > 0 && line[i-1].is("/"), i > 1 && line[i-2].is("/") && line[i-1].is("f", "r"):
			n.paths = append(n.paths, t.text)
		}
	}
}

func (n *needs) importsOf(line []token) (names []string) {
	from := ""
	for i, t := range line {
		switch rest := line[i+1:]; {
		case t.is(";"):
			from = ""
		case t.is("from"):
			from, _ = dotted(rest)
		case t.is("import"):
			names = append(names, importedNames(from, rest)...)
		case t.is("import_module", "__import__", "iter_modules", "walk_packages") && len(rest) > 1 && rest[0].is("("):
			n.findsModules = true
			if literal := slices.IndexFunc(rest[:min(len(rest), 3)], func(t token) bool { return t.isString }); literal > 0 {
				names = append(names, rest[literal].text)
			}
		case t.is("files", "PackageLoader", "get_data") && len(rest) > 1 && rest[0].is("(") && rest[1].isString:
			names, n.dataPackages = append(names, rest[1].text), append(n.dataPackages, rest[1].text)
		}
	}
	return names
}

// importedNames returns what an import statement lists. What comes from a module may be one too.
func importedNames(from string, list []token) (names []string) {
	if from != "" {
		names = append(names, from)
		if !strings.HasSuffix(from, ".") {
			from += "."
		}
	}
	for len(list) > 0 && !list[0].is(";") {
		name, length := dotted(list)
		switch {
		case list[0].is("as"):
			length = 2
		case list[0].is("*"):
			names = append(names, from+"*")
		case name != "":
			names = append(names, from+name)
		}
		list = list[min(max(length, 1), len(list)):]
	}
	return names
}

// dotted returns the name at the start of tokens, such as "..a.b", and how many it takes.
func dotted(tokens []token) (name string, length int) {
	var joined strings.Builder
	for afterName := false; length < len(tokens); length++ {
		t := tokens[length]
		if !t.is(".") && (afterName || t.isString || !isNameByte(t.text[0]) || t.is("import")) {
			break
		}
		afterName = !t.is(".")
		joined.WriteString(t.text)
	}
	return joined.String(), length
}
