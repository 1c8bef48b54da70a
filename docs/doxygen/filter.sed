# Prepares a header for Doxygen, and keeps its line numbers.

# Users write trellis::Tracker, without the inline namespace.
s/::inline TRELLIS_TARGET//g

# A comment above the namespace describes the header.
s|\n\n((///[^\n]*\n)+namespace )|\n/// @file\n\1|

# The # of a link to the manual is no Doxygen command.
s|\.md#|.md\\#|g

# A comment after "float x = 0, y = 0;" is meant for both.
:split
s|\n( +([a-z0-9_:]+) [a-z0-9_]+( = -?[0-9]+)?(; /\*\*<[^\n]*\*/ \2 [a-z0-9_]+( = -?[0-9]+)?)*), ([^\n;()]+; +///< ([^\n]*))|\n\1; /**< \7 */ \2 \6|
t split
