package check

import (
	"time"

	"ovnsight/backend/model/api"
	"ovnsight/backend/model/cloud"
	"ovnsight/backend/model/text"
	"ovnsight/ovn/row"
)

var certificateEnding = &Rule{
	Code: "certificate-ending", Severity: Warning, Varies: "critical once it has expired", needs: connections,
	Title: "A certificate expires within two weeks",
	Explanation: "From then on, no new connection that uses it can be made. Those that are open go on, " +
		"so the failure comes later, with a restart or a change of leader.",
	Cure: "Renew it. For a CA, also renew what it has signed, and give every client and server the new one.",
}

var certificateOwners = map[row.CertificateUse]string{row.ClientCertificate: "our", row.ServerCertificate: "the server", row.CACertificate: "the CA"}

func (j *judge) certificates() {
	for _, c := range j.cloud.Sources.Certificates() {
		if !c.Ending(j.now) {
			continue
		}
		verb, severity := "ends", Warning
		if !j.now.Before(c.Ends) {
			verb, severity = "ended", Critical
		}
		object := cloud.Ref{Kind: cloud.KindCertificate, ID: api.ID(c.Fingerprint), Name: text.Name(c.Subject)}
		s := j.suspect(certificateEnding, object, "%s certificate %q %s on %s", certificateOwners[c.Use], c.Subject, verb, c.Ends.Format(time.DateOnly)).
			rated(severity).because("it is used by %s", text.List(c.Places)).
			because("it is valid until %s, and its SHA-256 starts with %s", c.Ends.Format(time.RFC3339), c.Fingerprint)
		if c.Use != row.CACertificate {
			s.advise("Renew it. ovsdb-server and ovnsight read a replaced file by themselves; an API's server may need a reload.")
		}
	}
}
