package calendar

import (
	"github.com/rickar/cal/v2"
	"github.com/rickar/cal/v2/ar"
	"github.com/rickar/cal/v2/at"
	"github.com/rickar/cal/v2/au"
	"github.com/rickar/cal/v2/be"
	"github.com/rickar/cal/v2/bg"
	"github.com/rickar/cal/v2/bj"
	"github.com/rickar/cal/v2/br"
	"github.com/rickar/cal/v2/ca"
	"github.com/rickar/cal/v2/ch"
	"github.com/rickar/cal/v2/cy"
	"github.com/rickar/cal/v2/cz"
	"github.com/rickar/cal/v2/de"
	"github.com/rickar/cal/v2/dk"
	"github.com/rickar/cal/v2/ecb"
	"github.com/rickar/cal/v2/ee"
	"github.com/rickar/cal/v2/es"
	"github.com/rickar/cal/v2/fi"
	"github.com/rickar/cal/v2/fr"
	"github.com/rickar/cal/v2/gb"
	"github.com/rickar/cal/v2/gr"
	"github.com/rickar/cal/v2/hr"
	"github.com/rickar/cal/v2/hu"
	"github.com/rickar/cal/v2/ie"
	"github.com/rickar/cal/v2/is"
	"github.com/rickar/cal/v2/it"
	"github.com/rickar/cal/v2/jp"
	"github.com/rickar/cal/v2/ke"
	"github.com/rickar/cal/v2/lt"
	"github.com/rickar/cal/v2/lu"
	"github.com/rickar/cal/v2/lv"
	"github.com/rickar/cal/v2/mt"
	"github.com/rickar/cal/v2/mw"
	"github.com/rickar/cal/v2/mx"
	"github.com/rickar/cal/v2/nc"
	"github.com/rickar/cal/v2/nl"
	"github.com/rickar/cal/v2/no"
	"github.com/rickar/cal/v2/nz"
	"github.com/rickar/cal/v2/pl"
	"github.com/rickar/cal/v2/pt"
	"github.com/rickar/cal/v2/ro"
	"github.com/rickar/cal/v2/rs"
	"github.com/rickar/cal/v2/ru"
	"github.com/rickar/cal/v2/se"
	"github.com/rickar/cal/v2/si"
	"github.com/rickar/cal/v2/sk"
	"github.com/rickar/cal/v2/th"
	"github.com/rickar/cal/v2/ua"
	"github.com/rickar/cal/v2/us"
	"github.com/rickar/cal/v2/za"

	"github.com/belfry/belfry/internal/base/phrase"
)

// countryRules is in the order of the English names. A region goes by its code in ISO 3166-2.
var countryRules = []struct {
	code     string
	name     phrase.Phrase
	holidays []*cal.Holiday // Nil where only the regions have rules.
	regions  map[string][]*cal.Holiday
}{
	{"AR", phrase.New("Argentina"), ar.Holidays, nil},
	{"AU", phrase.New("Australia"), nil, map[string][]*cal.Holiday{
		"ACT": au.HolidaysACT, "NSW": au.HolidaysNSW, "NT": au.HolidaysNT, "QLD": au.HolidaysQLD, "SA": au.HolidaysSA, "TAS": au.HolidaysTAS,
		"VIC": au.HolidaysVIC, "WA": au.HolidaysWA,
	}},
	{"AT", phrase.New("Austria"), at.Holidays, nil},
	{"BE", phrase.New("Belgium"), be.Holidays, nil},
	{"BJ", phrase.New("Benin"), bj.Holidays, nil},
	{"BR", phrase.New("Brazil"), br.Holidays, nil},
	{"BG", phrase.New("Bulgaria"), bg.Holidays, nil},
	{"CA", phrase.New("Canada"), ca.Holidays, nil},
	{"HR", phrase.New("Croatia"), hr.Holidays, nil},
	{"CY", phrase.New("Cyprus"), cy.Holidays, nil},
	{"CZ", phrase.New("Czechia"), cz.Holidays, nil},
	{"DK", phrase.New("Denmark"), dk.Holidays, nil},
	{"EE", phrase.New("Estonia"), ee.Holidays, nil},
	{"ECB", phrase.New("Euro area, central bank"), ecb.Holidays, nil},
	{"FI", phrase.New("Finland"), fi.Holidays, nil},
	{"FR", phrase.New("France"), fr.Holidays, nil},
	{"DE", phrase.New("Germany"), de.Holidays, map[string][]*cal.Holiday{
		"BB": de.HolidaysBB, "BE": de.HolidaysBE, "BW": de.HolidaysBW, "BY": de.HolidaysBY, "HB": de.HolidaysHB, "HE": de.HolidaysHE,
		"HH": de.HolidaysHH, "MV": de.HolidaysMV, "NI": de.HolidaysNI, "NW": de.HolidaysNW, "RP": de.HolidaysRP, "SH": de.HolidaysSH,
		"SL": de.HolidaysSL, "SN": de.HolidaysSN, "ST": de.HolidaysST, "TH": de.HolidaysTH,
	}},
	{"GR", phrase.New("Greece"), gr.Holidays, nil},
	{"HU", phrase.New("Hungary"), hu.Holidays, nil},
	{"IS", phrase.New("Iceland"), is.Holidays, nil},
	{"IE", phrase.New("Ireland"), ie.Holidays, nil},
	{"IT", phrase.New("Italy"), it.Holidays, nil},
	{"JP", phrase.New("Japan"), jp.Holidays, nil},
	{"KE", phrase.New("Kenya"), ke.Holidays, nil},
	{"LV", phrase.New("Latvia"), lv.Holidays, nil},
	{"LT", phrase.New("Lithuania"), lt.Holidays, nil},
	{"LU", phrase.New("Luxembourg"), lu.Holidays, nil},
	{"MW", phrase.New("Malawi"), mw.Holidays, nil},
	{"MT", phrase.New("Malta"), mt.Holidays, nil},
	{"MX", phrase.New("Mexico"), mx.Holidays, nil},
	{"NL", phrase.New("Netherlands"), nl.Holidays, nil},
	{"NC", phrase.New("New Caledonia"), nc.Holidays, nil},
	{"NZ", phrase.New("New Zealand"), nz.Holidays, nil},
	{"NO", phrase.New("Norway"), no.Holidays, nil},
	{"PL", phrase.New("Poland"), pl.Holidays, nil},
	{"PT", phrase.New("Portugal"), pt.Holidays, nil},
	{"RO", phrase.New("Romania"), ro.Holidays, nil},
	{"RU", phrase.New("Russia"), ru.Holidays, nil},
	{"RS", phrase.New("Serbia"), rs.Holidays, nil},
	{"SK", phrase.New("Slovakia"), sk.Holidays, nil},
	{"SI", phrase.New("Slovenia"), si.Holidays, nil},
	{"ZA", phrase.New("South Africa"), za.Holidays, nil},
	{"ES", phrase.New("Spain"), es.Holidays, nil},
	{"SE", phrase.New("Sweden"), se.Holidays, nil},
	{"CH", phrase.New("Switzerland"), ch.Holidays, map[string][]*cal.Holiday{
		"AG": ch.HolidaysAG, "AI": ch.HolidaysAI, "AR": ch.HolidaysAR, "BE": ch.HolidaysBE, "BL": ch.HolidaysBL, "BS": ch.HolidaysBS,
		"FR": ch.HolidaysFR, "GE": ch.HolidaysGE, "GL": ch.HolidaysGL, "GR": ch.HolidaysGR, "JU": ch.HolidaysJU, "LU": ch.HolidaysLU,
		"NE": ch.HolidaysNE, "NW": ch.HolidaysNW, "OW": ch.HolidaysOW, "SG": ch.HolidaysSG, "SH": ch.HolidaysSH, "SO": ch.HolidaysSO,
		"SZ": ch.HolidaysSZ, "TG": ch.HolidaysTG, "TI": ch.HolidaysTI, "UR": ch.HolidaysUR, "VD": ch.HolidaysVD, "VS": ch.HolidaysVS,
		"ZG": ch.HolidaysZG, "ZH": ch.HolidaysZH,
	}},
	{"TH", phrase.New("Thailand"), th.Holidays, nil},
	{"UA", phrase.New("Ukraine"), ua.Holidays, nil},
	{"GB", phrase.New("United Kingdom"), gb.Holidays, nil},
	{"US", phrase.New("United States"), us.Holidays, nil},
}
