package cmd

import "testing"

func TestTextFromTheCloudStaysTextInMarkdown(t *testing.T) {
	for words, want := range map[string]string{
		"web-1 10.0.0.11:80 [fd00::1]:80 (2/2) >1h5m": "web-1 10.0.0.11:80 `[fd00::1]:80` (2/2) >1h5m",
		"![x](http://a/b) <img src=x> **a** a_b_":     "`![x](http://a/b)` `<img` src=x> `**a**` `a_b_`",
		"@all #12 www.a.b evil.example :smile: &amp;": "`@all` `#12` `www.a.b` `evil.example` `:smile:` `&amp;`",
		"a|b c\\|d `e` ``":                            "`a\\|b` `c\\ \\|d` `` `e` `` ``` `` ```",
	} {
		if got := markdownText(words); got != want {
			t.Errorf("%q is\n%s, want\n%s", words, got, want)
		}
	}
}
