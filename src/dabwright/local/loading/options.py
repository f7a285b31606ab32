"""What a load is asked to do. Each option is applied, is noted as making no difference here, or fails by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from dabwright.local.task.channel import Unsupported
from dabwright.model.diagnostics import did_you_mean

RESCUED_DATA = "_rescued_data"
FIXED_SCHEMAS = {
    "text": "value string",
    "binaryfile": "path string, modificationTime timestamp, length long, content binary",
}
FORMATS = ("json", "csv", "parquet", *FIXED_SCHEMAS)


def _names(text: str) -> dict[str, str]:
    return {name.lower(): name for name in text.split()}


# Spark's readers apply these. As on Databricks, one format's option means nothing to another.
_OF_READERS = _names("""
    allowBackslashEscapingAnyCharacter allowComments allowNonNumericNumbers allowNumericLeadingZeros allowSingleQuotes
    allowUnquotedControlChars allowUnquotedFieldNames charset charToEscapeQuoteEscaping columnNameOfCorruptRecord
    comment dateFormat datetimeRebaseMode delimiter dropFieldIfAllNull emptyValue enableDateTimeParsingFallback encoding
    enforceSchema escape header ignoreCorruptFiles ignoreLeadingWhiteSpace ignoreMissingFiles ignoreTrailingWhiteSpace
    inferSchema inferTimestamp int96RebaseMode lineSep locale maxCharsPerColumn maxColumns mergeSchema mode multiLine
    nanValue negativeInf nullValue positiveInf preferDate prefersDecimal primitivesAsString quote samplingRatio sep
    timestampFormat timestampNTZFormat timeZone unescapedQuoteHandling wholeText
""")
_OF_LISTING = _names("pathGlobFilter fileNamePattern modifiedAfter modifiedBefore")
_OF_LOADER = _names("""
    format inferColumnTypes maxBytesPerTrigger maxFilesPerTrigger partitionColumns rescuedDataColumn schemaEvolutionMode
    schemaHints schemaLocation
""")
# How new files are found in cloud storage. Here the folder is listed, which finds the same ones.
_OF_DISCOVERY = _names("backfillInterval maxFileAge useIncrementalListing useManagedFileEvents useNotifications")
_ONLY_AS = {
    "allowoverwrites": "false",
    "cleansource": "off",
    "failonunknownfields": "false",
    "includeexistingfiles": "true",
    "readercasesensitive": "true",
    "recursivefilelookup": "true",
    "skiprows": "0",
    "usestrictglobber": "true",
    "validateoptions": "true",
}
_EVOLUTION_MODES = _names("addNewColumns rescue failOnNewColumns none")


class LoadOptions(NamedTuple):
    """All names are in lower case, and without `cloudFiles.`."""

    reader: dict[str, str]
    listing: dict[str, str]
    loader: dict[str, str]

    @property
    def format(self) -> str:
        return self.loader.get("format", "").lower()

    def is_on(self, name: str) -> bool:
        return {**self.reader, **self.loader}.get(name.lower(), "").lower() == "true"

    def with_defaults(self, **defaults: str) -> LoadOptions:
        given = sort_options(defaults, "", print)
        return self._replace(reader=given.reader | self.reader, loader=given.loader | self.loader)

    def evolution(self, has_schema: bool) -> str:
        given = self.loader.get("schemaevolutionmode", "none" if has_schema else "addNewColumns")
        if given.lower() not in _EVOLUTION_MODES:
            raise Unsupported(f"schemaEvolutionMode is {given}, and not one of {', '.join(_EVOLUTION_MODES.values())}")
        mode = _EVOLUTION_MODES[given.lower()]
        if has_schema and mode == "addNewColumns":
            raise ValueError("schemaEvolutionMode cannot be addNewColumns when a schema is given: use schemaHints")
        return mode

    def rescued_column(self, has_schema: bool) -> str:
        mode = self.evolution(has_schema)
        by_default = mode == "rescue" or (mode != "none" and not has_schema)
        return self.loader.get("rescueddatacolumn", RESCUED_DATA if by_default else "")


def sort_options(given: Mapping[str, object], loader: str, note: Callable[[str], None]) -> LoadOptions:
    options = LoadOptions({}, {}, {})
    for written, raw in given.items():
        name = written.lower().removeprefix("cloudfiles.")
        value = str(raw).lower() if isinstance(raw, bool) else str(raw)
        if raw is None or _ONLY_AS.get(name) == value.lower():
            continue
        if name in _OF_LOADER:
            options.loader[name] = value
        elif name in _OF_LISTING:
            options.listing["pathglobfilter" if name == "filenamepattern" else name] = value
        elif name in _OF_DISCOVERY:
            note(f"{written} makes no difference locally, where {loader} lists the folder.")
        elif name in _ONLY_AS:
            raise Unsupported(f"{loader} takes {written} only as {_ONLY_AS[name]}")
        elif (name in _OF_READERS or "." in name) and name == written.lower():  # A dotted one is Hadoop's.
            options.reader[name] = value
        else:
            known = (*_OF_LOADER.values(), *_OF_LISTING.values(), *(_OF_READERS.values() if "." not in written else ()))
            hint = did_you_mean(written.rpartition(".")[2], known)
            raise Unsupported(f"{loader} has no option {written}" + (f"; {hint}" if hint else ""))
    if options.format not in ("", *FORMATS):
        raise Unsupported(f"{loader} reads {', '.join(FORMATS)}, and not {options.format}")
    return options
