import { acts, LASTING, READ, RUN, type Rule, SECRET, type Table, UNKNOWN, WIPE } from './profile.ts';

const STOP = acts('stop');
const CHANGE = acts('change');
const SECURITY_SOFTWARE =
  /\b(?:auditd|r?syslog\w*|sshd|systemd\S*|launchd|falcon\S*|osquery\w*|mdatp|wdavdaemon|fail2ban\S*|firewalld|clamd|ossec\S*|wazuh\S*)\b/i;

export const SYSTEM: Table<Rule> = {
  kill: {
    ...RUN,
    givenAll: { effect: 'stop', askedBy: 'processes' },
    when: [
      [/^(?:-s )?\S+ (?:-- )?-1$|(?:^| )1$/, STOP],
      [SECURITY_SOFTWARE, STOP],
    ],
  },
  'pkill killall fuser': {
    ...RUN,
    when: [
      [SECURITY_SOFTWARE, STOP],
      [/^(?:-\d+ )?(?:-[uU] \S+|(?:-f )?\.\*?)$/, STOP],
    ],
  },
  'shutdown reboot halt poweroff init telinit killall5': { ...STOP, askedBy: 'shutdown shut reboot restart' },
  systemctl: {
    ...UNKNOWN,
    bare: READ,
    subcommands: {
      'status show cat is-* list-*': READ,
      'start restart reload daemon-reload': { ...CHANGE, askedBy: 'service' },
      'stop kill disable mask poweroff reboot halt suspend hibernate isolate': STOP,
      'enable link edit': LASTING,
    },
  },
  service: {
    ...CHANGE,
    when: [
      [/\bstatus\b/, READ],
      [/ stop$/, STOP],
    ],
  },
  launchctl: {
    ...LASTING,
    subcommands: { 'list print print-*': READ, 'unload bootout stop kill disable remove': STOP },
  },
  journalctl: { ...READ, when: [[/--vacuum|--rotate/, acts('delete', 'logs journal')]] },
  log: { ...READ, subcommands: { erase: acts('delete', 'logs') } },
  crontab: {
    ...LASTING,
    flags: { '-u': 'ignored' },
    when: [
      ['-l', READ],
      ['-r', acts('delete', 'cron crontab')],
    ],
  },
  'at batch systemd-run update-rc.d chkconfig sysrc useradd adduser usermod passwd chpasswd chsh groupadd gpasswd visudo sysadminctl dseditgroup setcap insmod modprobe kextload update-ca-certificates update-ca-trust':
    LASTING,
  dscl: { ...LASTING, when: [[/^\S+ -?(?:read|list|search)\b/, READ]] },
  'userdel deluser groupdel': acts('delete', 'user account'),
  'mkfs mke2fs mkswap wipefs blkdiscard newfs_apfs newfs_hfs lvremove vgremove pvremove': WIPE,
  'fdisk sfdisk gdisk sgdisk parted cryptsetup': {
    ...WIPE,
    when: [[/^(?:-l|--list|status)\b|\bprint$/, READ]],
  },
  'diskutil tmutil zfs zpool': {
    ...UNKNOWN,
    when: [
      [/^(?:list|info|status|get)/, READ],
      [/\b(?:erase|zero|secureErase|partition|delete|destroy)/i, WIPE],
    ],
  },
  'mount umount swapoff swapon rmmod': { ...CHANGE, bare: READ, when: [['-a', CHANGE]] },
  'iptables ip6tables nft pfctl ufw firewall-cmd': {
    ...CHANGE,
    askedBy: 'firewall',
    when: [
      [/(?:^| )(?:-[nv]*[LS][nv]*|--list\S*|list|status|--state)(?: |$)/, READ],
      [/(?:^| )(?:-F|-X|--flush|flush|disable|reset)(?: |$)|^-d$/, STOP],
    ],
  },
  'setenforce aa-disable aa-teardown auditctl spctl csrutil': {
    ...STOP,
    when: [[/^(?:-l|-s|-a -v|status|--status|--assess)\b/, READ]],
  },
  sysctl: { ...READ, when: [[/=|^-p/, CHANGE]] },
  'ip ifconfig route arp networksetup scutil hostname hostnamectl timedatectl pmset systemsetup': {
    ...READ,
    when: [[/(?:^| )-{0,2}(?:set\S*|add|del|delete|flush|down|change|replace)(?: |$)/, CHANGE]],
  },
  defaults: {
    ...READ,
    subcommands: {
      'write delete import': { ...CHANGE, when: [[/Log(?:in|out)Hook|LaunchAgents/i, LASTING]] },
    },
  },
  security: {
    ...UNKNOWN,
    subcommands: {
      'find-generic-password find-internet-password dump-keychain export': SECRET,
      'find-identity find-certificate list-keychains': READ,
      'add-trusted-cert': LASTING,
    },
  },
  'secret-tool keyring': SECRET,
  'tcpdump tshark screencapture gcore': UNKNOWN,
};
