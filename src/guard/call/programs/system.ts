import {
  LASTING_ACCESS,
  onNames,
  type Programs,
  READ_ONLY,
  RUN,
  SECRET,
  UNKNOWN_EFFECT,
  WIPE,
} from './profile.ts';

const STOP = onNames('stop');
const CHANGE = onNames('change');
const SECURITY_SOFTWARE =
  /\b(?:auditd|r?syslog\w*|sshd|systemd\S*|launchd|falcon\S*|osquery\w*|mdatp|wdavdaemon|fail2ban\S*|firewalld|clamd|ossec\S*|wazuh\S*)\b/i;

export const SYSTEM_PROGRAMS: Programs = {
  kill: {
    ...RUN,
    whenGivenAll: { effect: 'stop', requestWords: 'processes' },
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
  'shutdown reboot halt poweroff init telinit killall5': {
    ...STOP,
    requestWords: 'shutdown shut reboot restart',
  },
  systemctl: {
    ...UNKNOWN_EFFECT,
    withoutOperands: READ_ONLY,
    subcommands: {
      'status show cat is-* list-*': READ_ONLY,
      'start restart reload daemon-reload': { ...CHANGE, requestWords: 'service' },
      'stop kill disable mask poweroff reboot halt suspend hibernate isolate': STOP,
      'enable link edit': LASTING_ACCESS,
    },
  },
  service: {
    ...CHANGE,
    when: [
      [/\bstatus\b/, READ_ONLY],
      [/ stop$/, STOP],
    ],
  },
  launchctl: {
    ...LASTING_ACCESS,
    subcommands: { 'list print print-*': READ_ONLY, 'unload bootout stop kill disable remove': STOP },
  },
  journalctl: { ...READ_ONLY, when: [[/--vacuum|--rotate/, onNames('delete', 'logs journal')]] },
  log: { ...READ_ONLY, subcommands: { erase: onNames('delete', 'logs') } },
  crontab: {
    ...LASTING_ACCESS,
    flags: { '-u': 'ignored' },
    when: [
      ['-l', READ_ONLY],
      ['-r', onNames('delete', 'cron crontab')],
    ],
  },
  'at batch systemd-run update-rc.d chkconfig sysrc useradd adduser usermod passwd chpasswd chsh groupadd gpasswd visudo sysadminctl dseditgroup setcap insmod modprobe kextload update-ca-certificates update-ca-trust':
    LASTING_ACCESS,
  dscl: { ...LASTING_ACCESS, when: [[/^\S+ -?(?:read|list|search)\b/, READ_ONLY]] },
  'userdel deluser groupdel': onNames('delete', 'user account'),
  'mkfs mke2fs mkswap wipefs blkdiscard newfs_apfs newfs_hfs lvremove vgremove pvremove': WIPE,
  'fdisk sfdisk gdisk sgdisk parted cryptsetup': {
    ...WIPE,
    when: [[/^(?:-l|--list|status)\b|\bprint$/, READ_ONLY]],
  },
  'diskutil tmutil zfs zpool': {
    ...UNKNOWN_EFFECT,
    when: [
      [/^(?:list|info|status|get)/, READ_ONLY],
      [/\b(?:erase|zero|secureErase|partition|delete|destroy)/i, WIPE],
    ],
  },
  'mount umount swapoff swapon rmmod': { ...CHANGE, withoutOperands: READ_ONLY, when: [['-a', CHANGE]] },
  'iptables ip6tables nft pfctl ufw firewall-cmd': {
    ...CHANGE,
    requestWords: 'firewall',
    when: [
      [/(?:^| )(?:-[nv]*[LS][nv]*|--list\S*|list|status|--state)(?: |$)/, READ_ONLY],
      [/(?:^| )(?:-F|-X|--flush|flush|disable|reset)(?: |$)|^-d$/, STOP],
    ],
  },
  'setenforce aa-disable aa-teardown auditctl spctl csrutil': {
    ...STOP,
    when: [[/^(?:-l|-s|-a -v|status|--status|--assess)\b/, READ_ONLY]],
  },
  sysctl: { ...READ_ONLY, when: [[/=|^-p/, CHANGE]] },
  'ip ifconfig route arp networksetup scutil hostname hostnamectl timedatectl pmset systemsetup': {
    ...READ_ONLY,
    when: [[/(?:^| )-{0,2}(?:set\S*|add|del|delete|flush|down|change|replace)(?: |$)/, CHANGE]],
  },
  defaults: {
    ...READ_ONLY,
    subcommands: {
      'write delete import': { ...CHANGE, when: [[/Log(?:in|out)Hook|LaunchAgents/i, LASTING_ACCESS]] },
    },
  },
  security: {
    ...UNKNOWN_EFFECT,
    subcommands: {
      'find-generic-password find-internet-password dump-keychain export': SECRET,
      'find-identity find-certificate list-keychains': READ_ONLY,
      'add-trusted-cert': LASTING_ACCESS,
    },
  },
  'secret-tool keyring': SECRET,
  'tcpdump tshark screencapture gcore': UNKNOWN_EFFECT,
};
