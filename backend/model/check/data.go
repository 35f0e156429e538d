package check

import "ovnsight/backend/model/cloud"

var (
	unreadableRow = &Rule{
		Code: "unreadable", Severity: Warning, needs: north,
		Title: "A row or a record cannot be parsed",
		Explanation: "It holds a value that neither OpenStack nor OVN is known to write. The rest of the object is still checked, " +
			"but a fault in this part would go unseen, and the provider may fail on it too.",
		Cure: "Look at the raw rows in the console, and correct the value.",
	}
	cloudMismatch = &Rule{
		Code: "cloud-mismatch", Severity: Warning, needs: north | openStack,
		Title:       "OpenStack and the OVN databases are not the same cloud",
		Explanation: "OVN has none of Neutron's networks. Nothing is compared between them, and edits are refused.",
		Cure:        "Check `--os-cloud` against `--nb` and `--sb`; `ovnsight doctor` says where each setting came from.",
	}

	dataRules = []*Rule{unreadableRow, cloudMismatch}

	wholeCloud = cloud.Ref{Kind: cloud.KindCloud, ID: "cloud", Name: "cloud"}
)

func (j *judge) unreadable(object cloud.Ref, common *cloud.Common, inOVN bool) {
	if len(common.Unreadable) == 0 {
		return
	}
	s := j.suspect(unreadableRow, object, "%s: %s", object.Name, common.Unreadable[0])
	for _, problem := range common.Unreadable {
		s.because("%s", problem)
	}
	if !inOVN {
		s.needs = openStack
	}
}

func (j *judge) mismatch() {
	if j.cloud.Mismatch != "" {
		j.suspect(cloudMismatch, wholeCloud, "OpenStack and the OVN databases are not the same cloud").because("%s", j.cloud.Mismatch)
	}
}
