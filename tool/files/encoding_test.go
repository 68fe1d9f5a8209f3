package files_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/rssrun/rssrun/tool"
)

func TestAFileNeverGetsTwoEncodings(t *testing.T) {
	for older, samples := range map[encoding.Encoding]string{
		simplifiedchinese.GBK:   "状态 目录 模式 系统 图片 时 为 小 状态值 配置文件 状态,目录,系统,中", // most are valid UTF-8, in whole or in part
		traditionalchinese.Big5: "設定 體",
		japanese.ShiftJIS:       "設定 ﾃｽﾄ",
		japanese.EUCJP:          "状態",
		japanese.ISO2022JP:      "設定",
		korean.EUCKR:            "상태 치",
		charmap.ISO8859_1:       "café Ã©,é",
		charmap.Windows1251:     "Привет",
	} {
		for sample := range strings.FieldsSeq(samples) {
			t.Run(sample, func(t *testing.T) {
				w := newWorkspace(t)
				before, err := older.NewEncoder().String("; " + sample + "\nsize=1\n")
				must(t, err)
				w.put("f", before)
				w.refused(tool.NotText, "patch", edit("size=1", "size=1\n; 新增"), "two encodings")
				w.refused(tool.NotText, "patch", edits("size", "width", "=1", "=新"), "two encodings")
				shown := string([]rune(before))
				w.refused(tool.NotText, "write_file", args{"path": "f", "content": shown + "; 新增\n"}, "iconv")
				w.refused(tool.NotText, "write_file", args{"path": "f", "content": shown + "; 新增\r\n"}, "iconv")
				w.ok("patch", edit("size=1", "size=2"))
				w.holds("f", strings.Replace(before, "=1", "=2", 1))
				w.ok("write_file", args{"path": "f", "content": "; 新增\n"}) // nothing of the old is left
			})
		}
	}
}

func TestUTF8WithLittleBesidesASCIITakesAnyText(t *testing.T) {
	w := newWorkspace(t)
	for _, sample := range []string{"café", "© 2020", "à", "20°C ±1", "«a»", "Größe", "może", "λ", "μs", "да", "Привет", "עץ", "中", "→", "🙂", "e\u0301", "donʼt"} {
		w.put(sample, sample+"\nx=1\n")
		w.ok("patch", args{"path": sample, "old_string": "=1", "new_string": "=新增 é"})
	}
	w.put("f", "ϵ = 1\n")
	w.ok("patch", edit("1", "α"))
}
