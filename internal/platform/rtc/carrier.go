package rtc

import (
	"slices"
	"strings"
)

// A carrier is what a link's datagrams travel in. An offer has a media section for
// each carrier that its sender can use. The answerer cuts the offer down to the
// cheapest one that it can use too, and answers that alone.
//
// channelFormat marks the data channel's section, which every peer has.
const channelFormat = "webrtc-datachannel"

// channelOverhead is what a data channel adds to each datagram: the IP, UDP,
// DTLS and SCTP headers, and a share of SCTP's acknowledgements.
const channelOverhead = 145

// narrow returns a description with only its first live media section that names
// format. If it has none, narrow returns it whole, and false.
func narrow(sdp, format string) (string, bool) {
	sections := strings.Split(strings.TrimSuffix(sdp, "\r\n"), "\r\nm=")
	session, media := sections[0], sections[1:]
	i := slices.IndexFunc(media, func(section string) bool {
		_, afterKind, _ := strings.Cut(section, " ")
		refused := strings.HasPrefix(afterKind, "0 ") // a port of zero
		return !refused && strings.Contains(section, " "+format)
	})
	if i < 0 {
		return sdp, false
	}
	_, mid, _ := strings.Cut(media[i], "\r\na=mid:")
	mid, _, _ = strings.Cut(mid, "\r\n")

	const bundle = "a=group:BUNDLE "
	lines := strings.Split(session, "\r\n")
	for n, line := range lines {
		if strings.HasPrefix(line, bundle) {
			lines[n] = bundle + mid
		}
	}
	return strings.Join(lines, "\r\n") + "\r\nm=" + media[i] + "\r\n", true
}
