"""What differs between kinds of modem, and how each kind is recognised.

The rows come from the firmwares' source and from manuals; docs/service.md names them. Commands are
written without their AT.
"""

from collections.abc import Mapping

from msgspec import Struct, structs

_HAYES_FLOW = {"none": ("&K0",), "rtscts": ("&K3",), "xonxoff": ("&K4",)}


class Family(Struct, frozen=True, kw_only=True):
    """One kind of modem. The defaults describe a phone-line modem that follows V.250."""

    name: str
    description: str

    # Set-up. `{escape}`, `{guard}` and `{wait}` stand for the user's settings.
    essential: tuple[str, ...] = ("E0", "V1", "Q0", "S0=0", "S2={escape}", "S12={guard}")
    usual: tuple[str, ...] = ("X4", "&C1", "&D2", "S7={wait}")  # unless modem.init sets them
    fixed_port: tuple[str, ...] = ()  # the port keeps its speed, and CONNECT gives the line's
    flow: Mapping[str, tuple[str, ...]]  # by --flow
    data_mode: str | None = "+FCLASS=0"  # fax software may have left another class
    caller_id: tuple[str, ...] = ("+VCID=1", "#CID=1")  # the first that the modem takes
    one_command_a_line: bool = False
    listen_command: str | None = None  # a pattern for one that keeps the flow control of its time
    members_differ: bool = False  # so a rejected command deserves no warning

    # Calls.
    address: str | None = None  # how a host follows the dial prefix; None if it cannot dial one
    last_number: str | None = "L"  # these two follow D at once, with no T or P
    stored_number: str | None = "S={}"
    network: bool = False  # it calls over a network only, so it has no line speed or dial tone
    port_follows_line: bool = False  # its serial side changes to the speed in CONNECT
    bare_results: bool = False  # NO CARRIER may come with no CR LF before it
    resumes_silently: bool = False  # ATO gives no CONNECT

    # Hanging up.
    dtr_time: float | None = 0.3  # seconds that DTR must stay low; None if the modem ignores it
    hangup_time: float = 25  # seconds that it may spend on unacknowledged data (V.250 6.3.6)


STANDARD = Family(
    name="standard",
    description="another maker's phone-line modem",
    fixed_port=("W2",),
    flow=_HAYES_FLOW,
    members_differ=True,
)

# No command here holds an A or a D, which a loose parser would take for an answer or a dial.
GENERIC = Family(
    name="generic",
    description="an unknown modem",
    usual=("X4", "&C1", "S7={wait}"),
    flow=_HAYES_FLOW,
    data_mode=None,
    caller_id=(),
    one_command_a_line=True,
    members_differ=True,
    address=" {}",
    bare_results=True,
)

_WIFI = structs.replace(
    GENERIC,
    usual=(),
    members_differ=False,
    address="{}",
    last_number=None,
    stored_number="S{}",
    network=True,
    bare_results=False,
    dtr_time=None,
    hangup_time=5,
)

_ROWS = (
    Family(
        name="conexant",
        description="a Conexant or Rockwell chipset",
        usual=(*STANDARD.usual, "S38=3"),  # the factory's 20 makes a hang-up slow
        fixed_port=("W2",),
        flow=_HAYES_FLOW,
        dtr_time=0.15,
    ),
    Family(
        name="usr",
        description="a USRobotics Sportster, Courier or USB modem",
        usual=(*STANDARD.usual, "S38=3"),  # at the factory's 0, a hang-up discards unsent data
        fixed_port=("&B1",),
        flow={  # its &K is compression
            "none": ("&H0", "&I0", "&R1"),
            "rtscts": ("&H1", "&I0", "&R2"),
            "xonxoff": ("&H2", "&I2", "&R1"),
        },
        caller_id=("#CID=1", "+VCID=1"),
        stored_number="S{}",
    ),
    Family(
        name="hayes-2400",
        description="a Hayes Smartmodem of up to 2400 baud, or a copy",
        flow=_HAYES_FLOW,
        data_mode=None,
        caller_id=(),
        members_differ=True,
        port_follows_line=True,
        dtr_time=0.15,
    ),
    structs.replace(
        _WIFI,
        name="zimodem",
        description="the Zimodem firmware",
        essential=("R1", "E0", "V1", "Q0", "S0=0", "S2={escape}"),  # R1 ends lines with CR LF
        flow={"none": ("&K0",), "rtscts": ("&K3",)},  # its calls ignore &K4
        listen_command=r"(?i)AT.*[AN][,EXPRTS+ ]*[1-9][0-9]* *",
        address=" {}",  # without the space, a host's first letters are read as modifiers
        stored_number=None,
        bare_results=True,
    ),
    structs.replace(
        _WIFI,
        name="wifi232",
        description="the WiFi232 firmware, or a fork",
        essential=("E0", "V1", "S0=0"),
        flow={"none": ("&K0",), "rtscts": ("&K1",), "xonxoff": ("&K2",)},
    ),
    structs.replace(
        _WIFI,
        name="retro-wifi",
        description="the RetroWiFiModem firmware, or a fork",
        essential=("E0", "V1", "Q0", "S0=0", "S2={escape}"),
        flow={"none": ("&K0",), "rtscts": ("&K1",)},
    ),
    structs.replace(
        _WIFI,
        name="tcpser",
        description="tcpser",
        essential=STANDARD.essential,
        usual=("X4", "&C1"),
        one_command_a_line=False,
        last_number="L",
        stored_number=None,
        resumes_silently=True,
        dtr_time=0.3,
    ),
    Family(
        name="teled",
        description="the plain modem of teled's emulator",
        flow=_HAYES_FLOW,
        address="{}",
        dtr_time=0.15,
    ),
    STANDARD,
    GENERIC,
)
FAMILIES = {family.name: family for family in _ROWS}

# A question, a pattern for the lines of its answer, and the family that this shows. The first
# match wins, and with none the modem is generic. Like GENERIC's commands, no question has A or D.
SIGNS = (
    ("I", r"^Zimodem |^sdk=\S+ chipid=", "zimodem"),
    ("I", r"^Retro WiFi modem|^WiFi status: ", "retro-wifi"),
    ("I", r"^WIFI STATUS: ", "wifi232"),
    ("I", r"\A\Z", "tcpser"),  # it says OK and nothing else
    ("I3", r"^teled ", "teled"),
    ("I3", r"(?i)U\.? ?S\.? ?Robotics|Sportster", "usr"),
    ("I3", r"(?i)Conexant|Rockwell|^CX\d{5}", "conexant"),
    ("I", r"^(144|288|336|560)\d[A-Z]?$", "usr"),
    ("I", r"^(14400|28800|33600|56000)$", "conexant"),
    ("I", r"^(300|12\d|24\d)$", "hayes-2400"),
    ("I", r"\A\d{3,6}\Z", "standard"),  # a product code
    ("+GMM", r"\w", "standard"),
)
