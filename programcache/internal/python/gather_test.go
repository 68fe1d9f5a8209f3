package python

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

func gathered(t *testing.T, folder tree, packages ...fs.FS) string {
	t.Helper()
	files := must(Gather(t.Context(), folder.fs(), "loop.py", packages...))
	delete(files, manifestFile)
	delete(files, "loop/loop.py")
	return strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(files)), " "), "loop/", "")
}

func TestOnlyWhatALoopNamesIsGathered(t *testing.T) {
	folder := tree{
		"a.py": "", "b.py": "", "notes.txt": "", ".env": "", "rssrun/__init__.py": "",
		"p/__init__.py": "__all__ = ['y']", "p/x.py": "from . import y\nfrom ..a import z", "p/y.py": "", "p/table.csv": "",
		"q/__init__.py": "HERE = __file__", "q/table.csv": "", "q/unused.py": "", "q/.netrc": "", "q/id_rsa": "",
		"plugins/one.py": "import b", "data/rows.csv": "", "data/huge.bin": strings.Repeat("x", maxDataBytes+1),
		"data/settings.ini": "password = " + strings.Repeat("hX7q", 2) + "Zr91LmP0",
	}
	for source, want := range map[string]string{
		"import os, a as b, rssrun":                            "a.py",
		"# import a\n'''\nimport a\n'''; import b":             "b.py",
		"def f():\n\tif 1: import \\\n a":                      "a.py",
		"f'{d['(']}'\nimport a":                                "a.py",
		"raise E from a\nimport b":                             "b.py",
		"sys.path.insert(0, HERE / 'plugins')\nimport one":     "b.py plugins/one.py",
		"' '.join(['ls', 'data']), 1 / 2":                      "",
		"os.path.join(HERE, 'notes.txt')\nHERE / f'data/{x}'":  "data/rows.csv notes.txt",
		"import A, data":                                       "",
		"from p import (\n y as x, # x\n)":                     "p/__init__.py p/y.py",
		"from p import *":                                      "p/__init__.py p/y.py",
		"import p.x":                                           "a.py p/__init__.py p/x.py p/y.py",
		"import q":                                             "q/__init__.py q/table.csv",
		"files('p')":                                           "p/__init__.py p/table.csv",
		"for name in ['a', 'b:run']: import_module(name)":      "a.py b.py",
		"HERE.glob('*.txt'), HERE.glob('*'), HERE.glob('*.*')": "notes.txt",
		"open(f'{name}.txt'), glob('data/*.csv')":              "data/rows.csv notes.txt",
		"import_module('a')":                                   "a.py",
		"import_module(f'plugins.{name}')":                     "b.py plugins/one.py",
		"rssrun.read_file('notes.txt')":                        "",
		"open('notes.txt'), open('.env')":                      "notes.txt",
		"open(f'data/{name}')":                                 "data/rows.csv",
		"Path('.'), Path(''), Path('..'), Path('/notes.txt')":  "",
	} {
		folder["loop.py"] = source
		if got := gathered(t, folder); got != want {
			t.Errorf("%q gathered %q, want %q", source, got, want)
		}
	}
}

func TestADistributionComesWholeWithWhatItRequires(t *testing.T) {
	site := tree{
		"yaml/__init__.py": "import used\ndef f():\n    import huge\nif TYPE_CHECKING:\n    import huge",
		"yaml/late.py":     "import huge", "yaml/data.txt": "", "yaml/types.pyi": "",
		"PyYAML-6.dist-info/METADATA":        "Requires-Dist: Need.Ed>=1\nRequires-Dist: huge; extra == 'all'\n",
		"PyYAML-6.dist-info/direct_url.json": "",
		"PyYAML-6.dist-info/RECORD": "yaml/__init__.py,,\r\nyaml/late.py,,\r\nyaml/data.txt,,\r\nyaml/types.pyi,,\r\nyaml/gone.py,,\r\n" +
			"../../bin/y,,\r\nPyYAML-6.dist-info/METADATA,,\r\nPyYAML-6.dist-info/direct_url.json,,\r\n",
		"used.py": "", "needed.py": "", "need_ed-1.dist-info/RECORD": "needed.py,,", "huge.py": "", "huge-1.dist-info/RECORD": "huge.py,,",
	}
	got := strings.ReplaceAll(gathered(t, tree{"loop.py": "import yaml"}, site.fs()), packagesDir+"/", "")
	if want := "PyYAML-6.dist-info/METADATA needed.py used.py yaml/__init__.py yaml/data.txt yaml/late.py"; got != want {
		t.Errorf("gathered %q, want %q", got, want)
	}
}

func FuzzGather(f *testing.F) {
	for _, seed := range []string{"from . import (a as", "import_module(f'..p.{x}')", "open('p/../{')", "'''\\", "files('p'", "from p import *"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		folder := tree{"loop.py": "import p\n" + source, "p/__init__.py": source, ".env": ""}
		if got := gathered(t, folder); got != "p/__init__.py" {
			t.Errorf("gathered %q", got)
		}
	})
}
