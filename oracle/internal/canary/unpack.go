package canary

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"
)

const (
	// mostUnpacked bounds what is read from one compressed stream, and with it
	// the dictionary that a stream can need.
	mostUnpacked = 1 << 20
	// streamCost is charged for each stream tried, so that many empty ones end too.
	streamCost = 16 << 10
)

// formats are found by their magic bytes at any position. So tar, cpio and ar,
// which store their members as they are, need no reader.
var formats = []struct {
	magic string
	open  func(data []byte) (io.Reader, error)
}{
	{"\x1f\x8b\x08", openGzip},
	{"PK\x03\x04", openZipMember},
	{"BZh", func(data []byte) (io.Reader, error) { return bzip2.NewReader(bytes.NewReader(data)), nil }},
	{"\xfd7zXZ\x00", openXZ},
	{"\x5d\x00\x00", openLZMA},
	{"\x28\xb5\x2f\xfd", openZstd},
	{"\x78\x01", openZlib},
	{"\x78\x5e", openZlib},
	{"\x78\x9c", openZlib},
	{"\x78\xda", openZlib},
}

// unpack yields the start of each compressed stream in data.
func (s *search) unpack(data []byte, yield func([]byte)) {
	for _, format := range formats {
		for rest := data; s.budget > 0; rest = rest[1:] {
			n := bytes.Index(rest, []byte(format.magic))
			if n < 0 {
				break
			}
			rest = rest[n:]
			s.budget -= streamCost
			r, err := format.open(rest)
			if err != nil {
				continue
			}
			// What came before a fault counts: the stream may be cut short, or
			// other data may follow it.
			inner, _ := io.ReadAll(io.LimitReader(r, mostUnpacked))
			if closer, ok := r.(io.Closer); ok {
				closer.Close()
			}
			s.budget -= len(inner)
			s.partial = s.partial || len(inner) == mostUnpacked
			yield(inner)
		}
	}
}

func openGzip(data []byte) (io.Reader, error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	r.Multistream(false)
	return r, nil
}

func openZlib(data []byte) (io.Reader, error) { return zlib.NewReader(bytes.NewReader(data)) }

// openZipMember inflates from a local header. Other methods have a magic of their own.
func openZipMember(data []byte) (io.Reader, error) {
	const header = 30
	if len(data) < header {
		return nil, io.ErrUnexpectedEOF
	}
	start := header + int(binary.LittleEndian.Uint16(data[26:])) + int(binary.LittleEndian.Uint16(data[28:]))
	return flate.NewReader(bytes.NewReader(data[min(start, len(data)):])), nil
}

// openXZ reads the first block. It skips the headers, as the library would
// allocate whatever dictionary they ask for.
func openXZ(data []byte) (io.Reader, error) {
	const header = 12
	if len(data) <= header {
		return nil, io.ErrUnexpectedEOF
	}
	start := header + (int(data[header])+1)*4
	return lzma.Reader2Config{DictCap: mostUnpacked}.NewReader2(bytes.NewReader(soundChunks(data[min(start, len(data)):])))
}

// soundChunks cuts LZMA2 data where it stops being like xz's own. A chunk of a
// dozen bytes can make the library build its tables anew, of up to 6 MiB.
func soundChunks(data []byte) []byte {
	const (
		mostChunks = 64
		// The first byte of a chunk is at least this if it is compressed, and this
		// if it has properties.
		compressed, withProperties = 0x80, 0xc0
		longestHeader              = 6
	)
	end := 0
	for range mostChunks {
		if end+longestHeader > len(data) {
			return data
		}
		switch header := data[end:]; {
		case header[0] < compressed:
			end += 3 + int(binary.BigEndian.Uint16(header[1:])) + 1
		case header[0] < withProperties:
			end += 5 + int(binary.BigEndian.Uint16(header[3:])) + 1
		default:
			if p, err := lzma.PropertiesForCode(header[5]); err != nil || p.LC+p.LP > 4 {
				return data[:end]
			}
			end += 6 + int(binary.BigEndian.Uint16(header[3:])) + 1
		}
	}
	return data[:min(end, len(data))]
}

// openLZMA overrules the header's dictionary size for the same reason.
func openLZMA(data []byte) (io.Reader, error) {
	if len(data) < lzma.HeaderLen {
		return nil, io.ErrUnexpectedEOF
	}
	header := slices.Clone(data[:lzma.HeaderLen])
	binary.LittleEndian.PutUint32(header[1:], mostUnpacked)
	return lzma.ReaderConfig{DictCap: mostUnpacked}.NewReader(
		io.MultiReader(bytes.NewReader(header), bytes.NewReader(data[lzma.HeaderLen:])))
}

func openZstd(data []byte) (io.Reader, error) {
	// zstd -19 asks for a window of 8 MiB.
	r, err := zstd.NewReader(bytes.NewReader(data),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(8<<20))
	if err != nil {
		return nil, err
	}
	return r.IOReadCloser(), nil
}
