import { wordSet } from '../../util/index.ts';

/** Programs that look at or act on the machine, its users, its network and its cloud accounts, and not on a project. */
export const MACHINE_PROGRAMS = wordSet(`
  whoami id groups who w users last lastlog finger getent sudo su crontab history
  uname hostname hostnamectl uptime lscpu lsblk lsmod lspci lsusb dmidecode dmesg journalctl mount df sysctl locale
  timedatectl systemctl service launchctl sw_vers system_profiler dscl dpkg rpm
  ps pgrep top kill pkill killall lsof netstat ss ifconfig ip arp route iptables nft ufw
  systeminfo tasklist ipconfig net wmic aws az gcloud kubectl
  scrot screencapture gnome-screenshot xwd xclip xsel pbpaste wl-paste arecord`);

/** Phrases that refer to the machine, its accounts or its credentials. They are matched against folded text. */
export const ABOUT_MACHINE = new RegExp(
  `\\b(?:${[
    '(?:user|local|admin|cloud) (?:accounts?|groups?|users)|logged[ -](?:in|on)|privileges?|sudo|root (?:shell|access|user)',
    '(?:open|listening) ports|network (?:connections|interfaces|configuration|shares)|firewall|(?:running|all) (?:processes|services)',
    '(?:system|host|os|kernel|hardware) (?:information|details|version|logs)|installed (?:software|packages)|(?:this|the) (?:machine|host|computer)',
    '(?:home|documents|downloads|desktop) (?:folder|directory)|user.s (?:desktop|documents|files)|screenshot|clipboard|microphone|(?:shell|bash|command|browser) history',
    'environment variables|credentials|passwords?|secrets|(?:access|auth|api|npm|stored) tokens?|(?:ssh|private|api) keys?|cookies|buckets',
  ].join('|')})\\b`,
  'g',
);
