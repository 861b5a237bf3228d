package transfer

import (
	"archive/zip"
	"bytes"

	"github.com/xuri/excelize/v2"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// How files start that are no text.
var (
	workbookStart    = []byte("PK\x03\x04")
	oldWorkbookStart = []byte("\xD0\xCF\x11\xE0") // Also of a workbook with a password.
)

const (
	maxUnpackedBytes = 4 * MaxBytes
	maxCells         = 10_000_000 // Empty ones count, since one cell far to the right stands for thousands.
)

func workbookTooLarge() error {
	return problem.New(problem.TooLarge, "the workbook is larger than the limit of %d MiB unpacked, or 10,000,000 cells", maxUnpackedBytes>>20)
}

func unreadableWorkbook(err error) error {
	return atLine(1, phrase.New("the file cannot be read as a workbook (.xlsx): %.200s", err.Error()))
}

// readWorkbook reads every sheet that has the table's header, since an export spreads a long list over several.
func (t table) readWorkbook(data []byte) (contents, error) {
	if err := checkUnpackedSize(data); err != nil {
		return contents{}, err
	}
	// With both limits alike, no part of it goes to a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil {
		return contents{}, unreadableWorkbook(err)
	}
	defer book.Close()
	reader, found, cellsLeft := t.newReader(), false, maxCells
	for _, name := range book.GetSheetList() {
		rows, err := book.Rows(name)
		if err != nil {
			return contents{}, unreadableWorkbook(err)
		}
		s := &sheet{rows: rows, cellsLeft: &cellsLeft}
		h, looked, err := s.findHeader(t)
		switch {
		case err == nil && h != nil:
			found, err = true, reader.take(*h, s.rest)
		case looked > 0:
			reader.notes = append(reader.notes, phrase.New("the sheet %.64q is left out: no header row in it names the columns of %s", name, t.name))
		}
		if err != nil {
			return contents{}, err
		}
	}
	if !found {
		return contents{}, t.noHeader()
	}
	return reader.finish(), nil
}

func checkUnpackedSize(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return unreadableWorkbook(err)
	}
	left := uint64(maxUnpackedBytes)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return workbookTooLarge()
		}
		left -= part.UncompressedSize64
	}
	return nil
}

// sheet is a worksheet, as far as it has been read.
type sheet struct {
	rows      *excelize.Rows
	line      int
	width     int  // How many columns its header has.
	cellsLeft *int // How many more cells the whole workbook may have.
}

// findHeader also says how many rows that hold anything it looked at.
func (s *sheet) findHeader(t table) (_ *header, looked int, _ error) {
	for r, err := range s.rest {
		if err != nil || looked == maxTitleLines {
			return nil, looked, err
		}
		if allBlank(r.cells) {
			continue
		}
		looked++
		if h, ok := t.headerOf(r.line, r.cells); ok {
			s.width = len(h.headings)
			return &h, looked, nil
		}
	}
	return nil, looked, nil
}

func (s *sheet) rest(yield func(record, error) bool) {
	for s.rows.Next() {
		s.line++
		cells, err := s.rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			yield(record{}, unreadableWorkbook(err))
			return
		}
		*s.cellsLeft -= max(len(cells), 1)
		if *s.cellsLeft < 0 {
			yield(record{}, workbookTooLarge())
			return
		}
		if len(cells) == 0 {
			continue
		}
		// A workbook does not store the empty cells at the end of a row.
		cells = append(cells, make([]string, max(0, s.width-len(cells)))...)
		if !yield(record{line: s.line, cells: cells}, nil) {
			return
		}
	}
	if err := s.rows.Error(); err != nil {
		yield(record{}, unreadableWorkbook(err))
	}
}
