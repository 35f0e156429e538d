package cmd_test

import "testing"

func TestAChangeToColumnsThatAreNotReadLosesNoRow(t *testing.T) {
	t.Parallel()
	savedFiles("file-acl-logged").run(t, "trace client web3:22 -o json").exits(2).has(`"verdict": "dropped"`)
	// A cluster member's file after ovsdb-client convert, whose record has no rows from Open vSwitch 3.2 on.
	// It is not among the saved clouds, because those are also served.
	converted := cloudEnv{"OVN_NB_DB": "testdata/file-converted/nb.db.gz", "OVN_SB_DB": "testdata/file-converted/sb.db.gz"}
	found := converted.run(t, "check -o json").exits(2).report().Findings
	for _, finding := range found {
		if finding.Code != "mapping-missing" && finding.Code != "mapping-port-gone" {
			t.Errorf("a converted file gave %+v", finding)
		}
	}
}
