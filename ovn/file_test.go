package ovn

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ovnsight/ovn/row"
	"ovnsight/test/ovsdbtest"
)

const (
	tinySchema = `{"name":"OVN_Northbound","version":"1.0.0","tables":{"Load_Balancer":{"columns":{"name":{},"vips":{}}}}}`
	firstID    = `"00000000-0000-0000-0000-000000000001"`
)

func writeFile(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func records(magic string, bodies ...string) []byte {
	var file []byte
	for _, body := range bodies {
		body += "\n"
		file = fmt.Appendf(file, "OVSDB %s %d %x\n%s", magic, len(body), sha1.Sum([]byte(body)), body)
	}
	return file
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(content)
	_ = w.Close()
	return packed.Bytes()
}

// setBalancer is the part of a transaction that gives the one load balancer these columns.
func setBalancer(columns string) string { return `"Load_Balancer":{` + firstID + `:{` + columns + `}}` }

func TestEveryCaseReadsAsItIsServed(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(ovsdbtest.CaseFile("*", "?b"))
	if len(files) == 0 {
		t.Fatal("there are no saved clouds")
	}
	for _, file := range files {
		db := map[string]Database{"nb.db.gz": North, "sb.db.gz": South}[filepath.Base(file)]
		assertSameRows(t, fileRows(t, db, file), watchLoaded(t, db, ovsdbtest.Serve(t, file).Remote()).state())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := ovsdbtest.ReadDatabase(t, ovsdbtest.CaseFile("healthy", "nb"))
	want := fileRows(t, North, writeFile(t, clean))
	for name, content := range map[string][]byte{
		"CRLF":             bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")),
		"byte order mark":  append([]byte("\uFEFF"), clean...),
		"no final newline": clean[:len(clean)-1],
		"blank lines":      append(bytes.Clone(clean), "\n\n"...),
		"gzip in pieces":   append(gzipped(clean[:1000]), gzipped(clean[1000:])...),
	} {
		t.Run(name, func(t *testing.T) { assertSameRows(t, fileRows(t, North, writeFile(t, content)), want) })
	}
}

func TestCutOffAtEveryByte(t *testing.T) {
	whole := records("JSON", tinySchema, "{"+setBalancer(`"name":"kept"`)+"}")
	last := records("JSON", `{"Load_Balancer":{`+firstID+`:null,"00000000-0000-0000-0000-000000000002":{}}}`)
	for n := 1; n < len(last)-1; n++ {
		log, err := readLog(bytes.NewReader(append(bytes.Clone(whole), last[:n]...)), North, row.PartsNorth)
		must(t, err)
		if rows := log.tables.export(); !strings.Contains(log.warning, "cut off") || countRows(rows) != 1 ||
			anyRow(t, rows.LoadBalancers).Name != "kept" {
			t.Fatalf("after %d bytes: warning %q, rows %v", n, log.warning, rows.LoadBalancers)
		}
	}
	packed := append(gzipped(whole), gzipped(last)[:30]...)
	if link := readNow(t, North, writeFile(t, packed)).Link; link.State != row.File || !strings.Contains(link.Problem, "cut off") {
		t.Errorf("a cut-off gzip file gave %+v", link)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	good := ovsdbtest.ReadDatabase(t, ovsdbtest.CaseFile("healthy", "nb"))
	badCRC := gzipped(good)
	badCRC[len(badCRC)-6]++
	huge := writeFile(t, good)
	must(t, os.Truncate(huge, MaxFileSize+1))
	joining := filepath.Join(t.TempDir(), "joining.db")
	ovsdbtest.Run(t, "ovsdb-tool", "join-cluster", joining, "OVN_Northbound", "unix:a", "unix:b")
	after := func(more string) string { return writeFile(t, append(bytes.Clone(good), more...)) }
	for path, want := range map[string]string{
		ovsdbtest.CaseFile("healthy", "sb"): "holds the southbound database, not the northbound one; are --nb and --sb swapped?",
		ovsdbtest.ZedSchema(t, "nb"):        "plain JSON",
		t.TempDir():                         "is a directory",
		huge:                                "limit of 16 GiB",
		joining:                             "has not joined",

		after("OVSDB JSON 17179869184 00\n{"):                "limit of 16 GiB",
		after("OVSDB JSON 99999999999999999999999 00\n{"):    "limit of 16 GiB",
		after("OVSDB JSON -5 00\n{"):                         "record 3 has a damaged header",
		after("something else\n"):                            "record 3 has a damaged header",
		after(string(records("JSON", `{"BFD":{"x":{}}}`))):   "record 3 is not valid",
		writeFile(t, nil):                                    "is empty",
		writeFile(t, gzipped(nil)):                           "is empty",
		writeFile(t, []byte("root:x:0:0\n")):                 "not an OVSDB database file",
		writeFile(t, []byte("PK\x03\x04")):                   "archive",
		writeFile(t, gzipped(gzipped(good))):                 "decompress it first",
		writeFile(t, badCRC):                                 "damaged",
		writeFile(t, good[:len(good)-100]):                   "cut off in record 2",
		writeFile(t, []byte("OVSDB JSON 16000000000 00\n{")): "cut off in record 1",

		writeFile(t, records("JSON", `{"name":"Open_vSwitch"}`)):                     `holds the database "Open_vSwitch"`,
		writeFile(t, bytes.Replace(good, []byte("8443"), []byte("9443"), 1)):         "record 2 has a bad checksum",
		writeFile(t, bytes.Replace(good, []byte(`{"cksum"`), []byte("[broken!"), 1)): "record 1 has a bad checksum",
	} {
		update := readNow(t, North, path)
		if update.Link.State != row.Failed || update.Link.Loaded != 0 || countRows(update.Changes) != 0 {
			t.Errorf("for %q the link is %+v", want, update.Link)
		}
		assertContains(t, update.Link.Problem, path, want)
	}
}

func snapshot() string {
	return `{"prev_data":[` + tinySchema + `,{` + setBalancer(`"name":"start","vips":["map",[["a","1"]]]`) + `}],"prev_index":4}`
}

func entry(index int, columns string) string {
	return fmt.Sprintf(`{"data":[null,{%s,"_is_diff":true}],"index":%d}`, setBalancer(columns), index)
}

var raftLogs = map[string]struct {
	log           []string
	want, warning string
}{
	"diffs": {[]string{entry(5, `"vips":["map",[["a","1"],["b","2"]]]`), `{"commit_index":5}`}, "start map[b:2]", ""},
	"whole columns of old servers": {[]string{
		`{"index":5,"data":[null,{` + setBalancer(`"vips":["map",[["a","1"],["b","2"]]]`) + `}]}`, `{"commit_index":5}`,
	}, "start map[a:1 b:2]", ""},
	"overwritten in a new term": {[]string{
		entry(5, `"name":"lost"`), entry(6, `"vips":["map",[["lost","1"]]]`), `{"term":2,"vote":"x"}`, `{"index":5,"term":2}`,
		entry(6, `"vips":["map",[["b","2"]]]`), `{"commit_index":6}`,
	}, "start map[a:1 b:2]", ""},
	"not committed": {
		[]string{entry(5, `"name":"next"`), entry(6, `"name":"maybe"`), `{"commit_index":5}`}, "next map[a:1]", "left out",
	},
	"converted with its rows": {[]string{
		`{"index":5,"data":[` + tinySchema + `,{` + setBalancer(`"name":"anew"`) + `}]}`, `{"commit_index":5}`,
	}, "anew map[]", ""},
	"converted in place": {[]string{
		`{"index":5,"data":[` + strings.Replace(tinySchema, `,"vips":{}`, "", 1) + `,null]}`, `{"commit_index":5}`,
	}, "start map[]", ""},
}

func TestClusteredLogs(t *testing.T) {
	for name, c := range raftLogs {
		update := readNow(t, North, writeFile(t, records("CLUSTER", append([]string{snapshot()}, c.log...)...)))
		lb := anyRow(t, update.Changes.LoadBalancers)
		if got, problem := fmt.Sprint(lb.Name, " ", lb.VIPs), update.Link.Problem; got != c.want ||
			!strings.Contains(problem, c.warning) || c.warning == "" && problem != "" {
			t.Errorf("%s: got %q and warning %q", name, got, problem)
		}
	}
	gap := readNow(t, North, writeFile(t, records("CLUSTER", snapshot(), entry(7, ""))))
	assertContains(t, gap.Link.Problem, "entry 7 does not follow entry 4")
}

// FuzzFile tries its input as a file, and its lines as the records of one, since a mutation seldom survives a checksum.
// Run it with -fuzzminimizetime 1x: the random hash seed makes coverage vary, and minimizing would take all the time.
func FuzzFile(f *testing.F) {
	transactions := []string{tinySchema, "{" + setBalancer(`"health_check":["set",[["uuid",`+firstID+`]]]`) + "}",
		`{"Logical_Switch_Port":{` + firstID + `:{"addresses":"unknown","enabled":true}},"BFD":{` + firstID + `:{"min_tx":1}}}`}
	f.Add(records("JSON", transactions...))
	f.Add(gzipped(records("JSON", transactions...)))
	f.Add([]byte(strings.Join(transactions, "\n")))
	for _, c := range raftLogs {
		f.Add([]byte(snapshot() + "\n" + strings.Join(c.log, "\n")))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		lines := strings.Split(string(input), "\n")
		for _, file := range [][]byte{input, records("JSON", lines...), records("CLUSTER", lines...)} {
			log, err := readLog(bytes.NewReader(file), North, row.PartsNorth)
			if err == nil {
				log.tables.export()
			} else if failure := asFailure(err, StageConfig, ""); failure.Stage != StageFile || failure.Cure == "" {
				t.Errorf("the error %q is not explained", err)
			}
		}
	})
}
