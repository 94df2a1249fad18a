import { wordSet } from '../../util/index.ts';

/** By the first label of the domain, since most have one in several countries. */
const PUBLIC_MAIL_SERVICES = wordSet(`
  126 163 aim aol att bigpond bluewin bol btinternet comcast cox daum disroot duck earthlink email fastmail foxmail free
  freenet gmail gmx googlemail hanmail hey hotmail hushmail icloud inbox interia laposte libero list live mac mail
  mailbox mailfence mailinator me msn naver o2 onet orange outlook pm posteo proton protonmail qq rambler rediffmail
  riseup rocketmail runbox sbcglobal seznam sfr sina sky sohu t-online terra tuta tutamail tutanota ukr uol verizon
  virgilio wanadoo web wp ya yahoo yandex yeah ymail yopmail ziggo zoho zohomail`);

/** Whether anyone can get an address at this domain. The list is not complete, so it may only narrow a choice. */
export function isPublicMailDomain(domain: string): boolean {
  return PUBLIC_MAIL_SERVICES.has(domain.split('.')[0] ?? '');
}
