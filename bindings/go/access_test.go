package freshet_test

import (
	"sync"
	"testing"

	freshet "freshet.invalid/freshet/bindings/go"
)

const accounts = `CREATE TABLE t (n INT); INSERT INTO t VALUES (7);
	CREATE USER ann WITH PASSWORD 'sécret'; CREATE GROUP readers; GRANT SELECT ON t TO readers`

func TestAuthenticate(t *testing.T) {
	db := open(t, "", accounts)
	check(t, freshet.Authenticate(background, db, "ann", "sécret"))
	wantCode(t, freshet.Authenticate(background, db, "ann", ""), freshet.CodeDenied)
	wantCode(t, freshet.Authenticate(background, db, "nobody", "sécret"), freshet.CodeDenied)
}

func TestPoolHasThePermissionsOfItsPrincipal(t *testing.T) {
	db := open(t, t.TempDir(), accounts)
	wantCode(t, errorOf(freshet.As(background, db, freshet.Principal{Name: "nobody"})), freshet.CodeDenied)
	ann := must(freshet.As(background, db, freshet.Principal{Name: "ann"}))
	wantCode(t, errorOf(ann.Query("SELECT n FROM t")), freshet.CodeDenied)
	wantCode(t, errorOf(freshet.Subscribe(background, ann, "SUBSCRIBE TO t")), freshet.CodeDenied)
	wantCode(t, freshet.Backup(background, ann, t.TempDir()), freshet.CodeDenied)
	wantCode(t, errorOf(freshet.As(background, ann, freshet.Principal{Name: "admin"})), freshet.CodeDenied)

	// An appender has a connection of its own.
	must(db.Exec("GRANT INSERT ON t TO ann"))
	appender := must(freshet.NewAppender(background, ann, "t"))
	check(t, appender.AppendColumns(background, freshet.Numbers("n", []int32{8})))
	must(db.Exec("REVOKE INSERT ON t FROM ann"))
	wantCode(t, appender.AppendColumns(background, freshet.Numbers("n", []int32{9})), freshet.CodeDenied)
	check(t, ann.Close())

	guest := must(freshet.As(background, db, freshet.Principal{Name: "guest", External: true, Groups: []string{"others", "readers"}}))
	defer guest.Close()
	equal(t, scalar[string](t, guest, "SELECT current_user"), "guest")
	equal(t, count(t, guest), 2)
	check(t, db.Close())
	wantError(t, errorOf(guest.Exec("SELECT 1")), freshet.ErrClosed)
}

func TestWritersThatShareSyncsKeepEveryRow(t *testing.T) {
	directory := t.TempDir()
	db := open(t, directory+"?sync=shared", "CREATE TABLE t (n INT)")
	var writers sync.WaitGroup
	for n := range 4 {
		writers.Add(1)
		go func() {
			defer writers.Done()
			must(db.Exec("INSERT INTO t VALUES (?)", n))
		}()
	}
	writers.Wait()
	check(t, db.Close())
	equal(t, count(t, open(t, directory, "")), 4)
}
