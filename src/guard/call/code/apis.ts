/**
 * Library functions by their full names, as `findCalls` gives them: `requests.Session().post` is
 * `requests.Session.post`. Names from Perl, Ruby and PHP begin with `other.`.
 */

/** Matches any of the space-separated patterns, in which a dot is a dot and `*` is any text. */
function names(list: string): RegExp {
  const patterns = list.trim().replaceAll('.', '\\.').replaceAll('*', '.*').split(/\s+/);
  return new RegExp(`^(?:${patterns.join('|')})$`);
}

const LIBRARY = '(requests|httpx|urllib3|aiohttp|axios|got|ky|superagent|needle|undici)';
const CLIENT = `${LIBRARY}(.(api|sessions|[sS]ession|Client|AsyncClient|ClientSession|PoolManager|create)){0,2}`;
const FS = '(fs|fs-extra)(.promises)?';

// The network

/** Requests that take a link, and perhaps a body. */
export const REQUEST = names(`
  ${CLIENT}.(get|head|options|request|stream|fetch|post|put|patch|delete) axios got ky fetch node-fetch https?.(get|request)
  urllib2?(.request)?.(urlopen|urlretrieve|build_opener.open) webbrowser.open* XMLHttpRequest.open navigator.sendBeacon
  socket.(gethostbyname|getaddrinfo) dns(.promises|.resolver)?.(lookup|resolve*) ([$]|jQuery).(ajax|get|getJSON|post)
  other.(Net.HTTP.(get*|post*)|URI.open|curl_init|getstore|LWP.Simple.*|(LWP.UserAgent|HTTP.Tiny).new.(get|post*))`);
export const BUILD_REQUEST = names('urllib2?(.request)?.Request Request');
export const REQUEST_WITH_BODY = names('*.(post*|put|patch|delete|sendBeacon)');

/** These take a host, and then carry anything. */
export const CONNECT = names(`
  socket.(socket.(connect|connect_ex|sendto)|create_connection) asyncio.open_connection http.client.HTTPS?Connection
  smtplib.SMTP(_SSL)? ftplib.FTP(_TLS)? telnetlib.Telnet paramiko.SSHClient.connect websockets?.(create_)?connect(ion)?
  (net|tls|http2).(connect|createConnection|Socket.connect) WebSocket ws EventSource nodemailer.createTransport
  other.(p?fsockopen|stream_socket_client|connect|TCPSocket.(new|open)|IO.Socket.INET.new|Net.(HTTP|SMTP).(new|start))`);

/** These open a link if they are given one, and otherwise a file. */
export const OPEN_LINK = names('pandas.read_* import other.(file_get_contents|fopen|file|open|get|readfile)');

// Programs and code

export const PROCESS = names(`
  subprocess.(run|call|check_call|check_output|Popen|getoutput|getstatusoutput) os.(system|popen) pty.spawn
  asyncio.create_subprocess_shell pexpect.(run|spawn) get_ipython.(system|getoutput) child_process.exec(Sync)?
  shelljs.exec Bun.spawn(Sync)? other.(system|exec|spawn|shell_exec|passthru|popen|proc_open|IO.popen|Open3.*)`);
/** These take the program, and then its arguments. */
export const RUN_PROGRAM = names(`
  child_process.(spawn|execFile)(Sync)? execa(.execa(Sync)?)? asyncio.create_subprocess_exec`);
/** These take the program, and then its arguments with its name first. */
export const REPLACE_PROCESS = names('os.(exec[lv]p?e?|posix_spawnp?)');
export const EVALUATE = names('eval exec Function vm.(runIn*|Script) other.(eval|instance_eval)');
export const DECODE = names(`
  base64.*decode* binascii.(unhexlify|a2b_*) (bytes|bytearray).fromhex codecs.decode (zlib|gzip|bz2|lzma).decompress
  marshal.loads atob other.(base64_decode|decode_base64|Base64.*decode64|hex2bin|gzinflate|pack)`);
/** With a connection, these hand a shell to the other end. */
export const ATTACH_SHELL = names('os.dup2 pty.spawn socket.*.fileno *.std(in|out).pipe (net|tls).*.pipe');
export const CHANGE_FOLDER = names('os.chdir process.chdir other.(Dir.)?chdir');

// Files. A method of `pathlib.Path` acts on its receiver, and a function on its first argument.

export const PATH_METHOD = names(`
  *.(write_text|write_bytes|read_text|read_bytes) pathlib.*.(open|unlink|rmdir|touch|mkdir|chmod|rename|symlink_to)
  (?!os.|fs|other.)*.unlink (*.)?open.write`);
export const OPEN = names(
  `open (io|codecs|gzip|os|tarfile|pathlib.*).open zipfile.ZipFile ${FS}.open(Sync)? other.(File.)?f?open`,
);
export const FILE_READER = names(`
  *.(read_text|read_bytes) ${FS}.(readFile(Sync)?|createReadStream) Deno.read(Text)?File(Sync)? Bun.file pandas.read_*
  other.(file_get_contents|readfile|(File|IO).(read|readlines|binread))`);
export const WRITE = names(`
  *.(write_text|write_bytes|to_csv|to_json|savefig) (*.)?open.write pathlib.*.(touch|mkdir|chmod|symlink_to)
  os.(mkdir|makedirs|chmod|chown|truncate) Deno.write(Text)?File(Sync)? Bun.write
  ${FS}.((writeFile|appendFile|outputFile|mkdir|chmod|truncate)(Sync)?|createWriteStream)
  other.(file_put_contents|(File|IO).(bin)?write)`);
/** These take a source and a destination. */
export const COPY = names(`
  shutil.copy(2|file|tree)? os.(sym)?link ${FS}.(copyFile|copy|cp|symlink|link)(Sync)? other.(copy|FileUtils.cp(_r)?)`);
export const MOVE = names(`
  shutil.move os.(rename|replace) pathlib.*.rename ${FS}.(rename|move)(Sync)? other.((File.)?rename|FileUtils.mv)`);
export const DELETE = names(`
  *.unlink(Sync)? os.(remove|rmdir|removedirs) pathlib.*.rmdir ${FS}.(rm|rmdir)(Sync)? Deno.remove(Sync)?
  other.(File.delete|FileUtils.rm(_f)?)`);
export const DELETE_TREE = names(`
  shutil.rmtree rimraf(.*)? fs-extra.(remove|emptyDir)(Sync)? other.(*rmtree|*remove_tree|FileUtils.(rm_rf?|remove_dir))`);

// Values

export const IMPORT = names('require import __import__ importlib.import_module');
export const ENVIRONMENT = names('os.environb? process.env Deno.env Bun.env other.(\\$?ENV|\\$_ENV)');
export const GET_VARIABLE = names(
  'os.getenv (os.environ|Deno.env).(get|pop|setdefault) other.(getenv|ENV.fetch)',
);
export const BROWSER_STORAGE = names('document.cookie localStorage sessionStorage indexedDB cookieStore');
export const JOIN_PATH = names(
  'os.path.join path(.posix)?.(join|resolve) pathlib.(Pure)?(Posix)?Path other.File.join',
);
/** The result is the same text, path or link as the first argument. */
export const SAME_AS_ARGUMENT = names(`
  str String list sorted compile URL os.fspath os.path.(expanduser|expandvars|abspath|realpath|normpath) glob.i?glob
  shlex.(split|quote) textwrap.dedent path.normalize util.promisify
  other.(URI(.parse)?|File.expand_path|glob|Dir.glob)`);
/** The result is the same text, path or link as the receiver. */
export const SAME_AS_RECEIVER = names(
  '*.(expanduser|resolve|absolute|as_posix|strip|trim|encode|toString|split)',
);

/** Functions and variables whose value is known well enough. */
export const KNOWN_TEXTS: readonly (readonly [RegExp, string])[] = [
  [names('pathlib.Path.home os.homedir other.Dir.home'), '~'],
  [names('tempfile.gettempdir os.tmpdir other.(Dir.tmpdir|sys_get_temp_dir)'), '/tmp'],
  [
    names(`tempfile.(mk[sd]?temp|\\w+(File|Directory))(.name)? ${FS}.mkdtemp(Sync)? other.Dir.mktmpdir`),
    '/tmp/tmp',
  ],
  [names('os.getcwd pathlib.Path.cwd process.cwd other.Dir.pwd'), '.'],
  [names('sys.executable'), 'python'],
  [names('process.execPath'), 'node'],
];

// Web pages

export const NAVIGATE = names(
  'open (*.)?location(.href)?= (*.)?location.(assign|replace) *.(src|href|action)=',
);
export const CHANGE_PAGE = names(`
  *.*= *.(click|submit|requestSubmit|dispatchEvent|execCommand|setAttribute|removeAttribute|remove|removeChild)
  *.(append|appendChild|prepend|insertAdjacent*|replaceWith|write|setItem|removeItem|clear|reload|postMessage)`);
