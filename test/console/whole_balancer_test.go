package console_test

import "testing"

func TestAWholeLoadBalancerInOneForm(t *testing.T) {
	site := lab(t)
	console := site.openAt(80, 24)
	console.Keys("a")
	console.Await("lb create ·")
	console.Type("blog\tapp\t80\t")
	console.Await("10.0.0.12  web2") // the subnet's servers are read for the form
	console.Type("web1 web2 ")
	console.Await("Members' port *")
	console.Keys("enter")
	console.AwaitLine("›", "Members' port")
	console.Type("8080\r")
	console.apply("will gain access to TCP 80 of blog")
	if answers := site.Answers("blog", 80); len(answers) != 2 || answers[0] != "web1:8080" {
		t.Errorf("%q answer", answers)
	}
}

func TestAFormTakesListsAsPeopleTypeThemAndChecksThemAtOnce(t *testing.T) {
	site := lab(t)
	console := site.openAt(80, 24)
	console.Keys("a")
	console.Await("lb create ·")
	console.Type("blog\tapp\t80,44x")
	console.Await(`"44x" is not a port`)
	console.Keys("tab", "backspace") // the field keeps the focus
	console.Type("3\t")
	console.Await("10.0.0.12  web2")
	console.Type("web1,web2\t8080, 8443\r")
	console.apply("will gain access to TCP 443 of blog")
	if answers := site.Answers("blog", 443); len(answers) != 2 || answers[0] != "web1:8443" {
		t.Errorf("%q answer", answers)
	}
}
