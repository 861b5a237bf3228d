package placeholder_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/belfry/belfry/internal/base/placeholder"
)

func scopeAt(t *testing.T, zone, wall string) *placeholder.Scope {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	due, err := time.ParseInLocation(time.DateTime, wall, location)
	if err != nil {
		t.Fatal(err)
	}
	return &placeholder.Scope{Due: due, Execution: "42", Secrets: map[string]placeholder.Secret{
		"odd": {Value: `a/b c+"<&]]>`}, "nested": {Value: "${due}"},
	}}
}

func TestEachValueIsEscapedForWhereItLands(t *testing.T) {
	scope := scopeAt(t, "Asia/Shanghai", "2028-03-31 00:30:00")
	json, xml := placeholder.InBody("Application/vnd.api+JSON; charset=utf-8"), placeholder.InBody("text/xml")
	for _, c := range []struct {
		template string
		escape   placeholder.Escaper
		want     string
	}{
		{"http://h/${secret:odd}?k=${secret:odd}", placeholder.InURL, "http://h/a%2Fb%20c+%22%3C&%5D%5D%3E?k=a%2Fb%20c%2B%22%3C%26%5D%5D%3E"},
		{"k=${due}", placeholder.InBody("application/x-www-form-urlencoded"), "k=2028-03-31T00%3A30%3A00%2B08%3A00"},
		{`{"\"":"${secret:odd}","n":${execution},"m":${due:MM}}`, json, `{"\"":"a/b c+\"<&]]>","n":42,"m":"03"}`},
		{`<a>${secret:odd}<![CDATA[${secret:odd}]]></a>`, xml, `<a>a/b c+&#34;&lt;&amp;]]&gt;<![CDATA[a/b c+"<&]]]]><![CDATA[>]]></a>`},
		{"${secret:nested} $${due} $$${due} ${HOME} ${due:-never} ${secret:} ${due", placeholder.AsItIs, "${due} ${due} $${due} ${HOME} ${due:-never} ${secret:} ${due"},
		{"${due-1d:YYYY-MM-DD} ${due-1mo:yyyyMMdd} ${due+1y-1h:YY年MM月DDTHH:mm:ss.SSSZ} ${due:unix}", placeholder.InBody(""), "2028-03-30 20280229 29年03月30T23:30:00.000+08:00 1838046600"},
	} {
		if got := scope.Expand(c.template, c.escape); got != c.want {
			t.Errorf("%s gives %s, want %s", c.template, got, c.want)
		}
	}
}

func TestTheDayBeforeGoesByTheCalendar(t *testing.T) {
	// New York's 8 March had 23 hours, and Santiago's 6 September had no midnight.
	for _, c := range [][3]string{{"America/New_York", "2026-03-09 00:30:00", "03-08"}, {"America/Santiago", "2026-09-07 00:00:00", "09-06"}} {
		if got := scopeAt(t, c[0], c[1]).Expand("${due-1d:MM-DD}", placeholder.AsItIs); got != c[2] {
			t.Errorf("in %s the day before %s is %s", c[0], c[1], got)
		}
	}
}

func TestQuotedTextComesBackAsItWas(t *testing.T) {
	parts := []string{"", "$", "{", "}", "${", "due", "${due}", "${secret:odd}", "${x}"}
	scope := scopeAt(t, "UTC", "2028-01-01 00:00:00")
	texts := []string{""}
	for range 4 {
		var longer []string
		for _, text := range texts {
			for _, part := range parts {
				longer = append(longer, text+part)
			}
		}
		texts = longer
	}
	for _, text := range texts {
		quoted := placeholder.Quote(text)
		if got := scope.Expand(quoted, placeholder.AsItIs); got != text || placeholder.Has(quoted) {
			t.Fatalf("%s is quoted as %s, which gives %s", text, quoted, got)
		}
	}
}

func TestSecretsInNamesEachOnce(t *testing.T) {
	got := placeholder.SecretsIn("${secret:a} $${secret:b} ${secret:c.1} ${secret:a} ${secret:" + strings.Repeat("x", 65) + "}")
	if !slices.Equal(got, []string{"a", "c.1"}) {
		t.Errorf("got %v", got)
	}
}
