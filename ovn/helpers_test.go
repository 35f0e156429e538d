package ovn

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ovnsight/ovn/row"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const testPatience = 30 * time.Second

// brisk retries at once, and is as slow to call a link silent as the defaults, so that a busy machine fails no test.
var brisk = Timing{Echo: 50 * time.Millisecond, RetryMin: 5 * time.Millisecond, RetryMax: 40 * time.Millisecond}

// watcher is a consumer: it knows only what Run delivered.
type watcher struct {
	*Source
	t    testing.TB
	stop func()

	mu      sync.Mutex
	rows    row.Changes
	updates []row.Update
	news    chan struct{}
}

func watch(t testing.TB, cfg Config) *watcher {
	t.Helper()
	if cfg.Timing == (Timing{}) {
		cfg.Timing = brisk
	}
	source, err := Open(cfg)
	must(t, err)
	w := &watcher{Source: source, t: t, news: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { source.Run(ctx, w.deliver) })
	w.stop = func() { cancel(); running.Wait() }
	t.Cleanup(w.stop)
	return w
}

func watchLoaded(t testing.TB, db Database, source string) *watcher {
	t.Helper()
	w := watch(t, Config{Database: db, Source: source})
	w.awaitCurrent()
	return w
}

func (w *watcher) deliver(update row.Update) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.updates = append(w.updates, update)
	apply(&w.rows, update.Changes)
	select {
	case w.news <- struct{}{}:
	default:
	}
}

// apply keeps an empty table nil, so that equal states are deeply equal.
func apply(state *row.Changes, changes row.Changes) {
	for field, changed := range reflect.ValueOf(changes).Fields() {
		rows := reflect.ValueOf(state).Elem().FieldByIndex(field.Index)
		for id, r := range changed.Seq2() {
			if rows.IsNil() {
				rows.Set(reflect.MakeMap(rows.Type()))
			}
			if r.IsNil() {
				r = reflect.Value{}
			}
			rows.SetMapIndex(id, r)
		}
		if rows.Len() == 0 {
			rows.SetZero()
		}
	}
}

func countRows(changes row.Changes) (n int) {
	for _, rows := range reflect.ValueOf(changes).Fields() {
		n += rows.Len()
	}
	return n
}

func (w *watcher) history() []row.Update {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.updates
}

func (w *watcher) lastLink() row.Link {
	if updates := w.history(); len(updates) > 0 {
		return updates[len(updates)-1].Link
	}
	return row.Link{}
}

func (w *watcher) state() (state row.Changes) {
	w.mu.Lock()
	defer w.mu.Unlock()
	apply(&state, w.rows)
	return state
}

func (w *watcher) synced() row.Changes {
	w.t.Helper()
	must(w.t, w.Sync(w.t.Context()))
	return w.state()
}

func (w *watcher) await(what string, reached func(row.Link) bool) row.Link {
	w.t.Helper()
	for deadline := time.After(testPatience); ; {
		if link := w.lastLink(); reached(link) {
			return link
		}
		select {
		case <-w.news:
		case <-deadline:
			w.t.Fatalf("the link never became %s; it is %+v", what, w.lastLink())
		}
	}
}

func (w *watcher) awaitCurrent() row.Link {
	w.t.Helper()
	return w.await("current", func(l row.Link) bool { return l.Current(w.config.parts()) })
}

func (w *watcher) awaitProblem(state row.LinkState, words string) row.Link {
	w.t.Helper()
	return w.await(string(state)+" with "+words, func(l row.Link) bool { return l.State == state && strings.Contains(l.Problem, words) })
}

// readNow reads a file, whatever comes of it.
func readNow(t testing.TB, db Database, path string) (last row.Update) {
	t.Helper()
	source, err := Open(Config{Database: db, Source: path})
	must(t, err)
	source.Run(t.Context(), func(update row.Update) { last = update })
	return last
}

func fileRows(t testing.TB, db Database, path string) row.Changes {
	t.Helper()
	update := readNow(t, db, path)
	if update.Link.State != row.File || update.Link.Problem != "" {
		t.Fatalf("reading the file gave %+v", update.Link)
	}
	return update.Changes
}

func assertSameRows(t testing.TB, got, want row.Changes) {
	t.Helper()
	for field, gotRows := range reflect.ValueOf(got).Fields() {
		wantRows := reflect.ValueOf(want).FieldByIndex(field.Index)
		if gotRows.Len() != wantRows.Len() {
			t.Fatalf("%s has %d rows, want %d", field.Name, gotRows.Len(), wantRows.Len())
		}
		for id, gotRow := range gotRows.Seq2() {
			if wantRow := wantRows.MapIndex(id); !wantRow.IsValid() || !reflect.DeepEqual(gotRow.Interface(), wantRow.Interface()) {
				t.Fatalf("%s %v:\n got %+v\nwant %+v", field.Name, id, gotRow, wantRow)
			}
		}
	}
}

func find[Row any](t testing.TB, rows row.Table[Row], match func(*Row) bool) *Row {
	t.Helper()
	for _, r := range rows {
		if match(r) {
			return r
		}
	}
	t.Fatalf("none of %d rows of type %T matches", len(rows), new(Row))
	return nil
}

func anyRow[Row any](t testing.TB, rows row.Table[Row]) *Row {
	t.Helper()
	return find(t, rows, func(*Row) bool { return true })
}

func toJSON(t testing.TB, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	must(t, err)
	return string(encoded)
}

func assertContains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
