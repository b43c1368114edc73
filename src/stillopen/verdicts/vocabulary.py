"""Patterns that recognise kinds of pages and URLs, in many languages. All match folded text."""

from stillopen.parsing.job_terms import JOB_NOUNS
from stillopen.parsing.text import any_of, word_set

# Pages that are shown in place of the site.

DOWN = any_of(
    r"(down|closed|offline|unavailable) for (\w+ )?(maintenance|an? up(grade|date))",
    r"(under|undergoing|performing|carrying out|due to|during) (\w+ ){0,2}maintenance",
    r"^(scheduled |planned |site |system |website )?maintenance( mode| in progress| window)?$",
    r"we'?(ll| will) be (right )?back|^(be )?back (soon|shortly)|under construction",
    r"(for|in) a few minutes|\b(outage|downtime)\b|deploying|being (updated|upgraded|migrated)",
    r"(?<!or is )(?<!or )temporarily (unavailable|down|offline|disabled|closed)",
    r"(site|services?|system|portal|board|server|search|store) (is|are) (currently )?"
    r"(unavailable|down|offline)|application is not available|services aren't available",
    r"healthy upstream|upstream connect|backend fetch|too many connections|sqlstate\[",
    r"service unavailable|bad gateway|gateway time-?out|internal server error|database connection",
    r"(n't|not|unable to|failed to|error|problem|trouble) (be )?"
    r"(load|retriev|fetch|connect|respond)",
    r"wartungsarbeiten|wartungsmodus|vorübergehend nicht|nicht geladen werden",
    r"en maintenance|(temporairement|momentanément) indisponible|impossible de charger",
    r"en mantenimiento|temporalmente (no|fuera)|no (se pudo|pudimos) cargar|em manutenção",
    r"maintenance en cours|underhållsarbete|vedlikehold pågår|huoltokatko|údržb[ay] (web|syst)",
    r"in manutenzione|in onderhoud|tijdelijk niet|przerwa techniczna|prace serwisowe",
    r"underhåll pågår|технические работы|временно недоступ|メンテナンス中|系统维护|维护中|점검 ?중",
)
TROUBLE = any_of(
    r"something('s| has)? (went|gone) wrong|error (has )?occurred|(unexpected|application) error",
    r"try again (later|in a|shortly|soon)|technical (difficult|problem|issue)|timed out",
    r"fatal error|critical error|fehler (ist )?aufgetreten|später (erneut|noch)",
    r"erreur (est survenue|s'est produite)|réessayer|(producido|ocurrido) un error|más tarde",
    r"ocorreu um erro|verificato un errore|iets mis|wystąpił błąd|произошла ошибка|エラーが発生",
)
# Trouble that a missing page does not explain.
FAULT = any_of(
    r"technical (difficult|problem|issue)|try again (later|shortly)|timed out|fatal error"
)
DENIED = any_of(
    r"access (is )?(denied|restricted|forbidden)|^(403 )?forbidden|too many requests|rate limit",
    r"(not|n't) (have permission|authori[sz]ed)|zugriff verweigert|accès refusé|acceso denegado",
    r"(available|accessible|access\w*) (in|from) your (region|country|location|area)",
    r"(verify|confirm|prove) (that )?you( are|'re) (a |not a )?(human|robot)|unusual traffic",
    r"automated (access|requests|traffic)|bots? (is|are) not|enable cookies",
    r"captcha|firewall|\byour ip\b|\b(vpn|proxy) detected|(security|browser) (check|verification)",
    r"(been|was|were|is|are) (\w+ )?(blocked|banned|blacklisted)|suspicious|bot (detect|protect)",
    r"(solve|complete) (the|this|a) (puzzle|challenge)|why am i seeing this",
    r"automatisierte\w* (anfrage|zugriff)|requêtes automati|запросы автоматическ|подтвердите, что",
    r"request (was |has been )?(denied|rejected|refused)|security (rule|polic|service|reason)",
    r"real (person|human|visitor)|(browsing|going|clicking) too (fast|quickly)",
    r"(kein|pas un|no eres un|no es un|não é um|non sei un|geen|nie jesteś|не) (robot|робот)",
    r"(zugriff|anfrage|accès|requête|acceso|acesso|accesso|toegang|dostęp|доступ) (\w+ ){0,3}"
    r"(gesperrt|blockiert|bloqu|negad|negat|geweigerd|geblokkeerd|zablokowan|запрещ|ограничен)",
    r"アクセスが(拒否|制限)|访问(被拒绝|受限)|접근이 (차단|제한)",
)
SIGN_IN = any_of(
    r"(sign|log) ?in (is required|required|to (continue|view|see|access|read|your))",
    r"must be (signed|logged) in|session (has )?(expired|timed out)",
    r"^please (sign|log) ?(in|on)$|^before you continue",
)
# This heads a sign-in page, but it is also an item in the menu of many ordinary ones.
SIGN_IN_LABEL = any_of(
    r"^((sign|log) ?(in|on)|anmelden|anmeldung|connexion|iniciar sesión|inloggen|ログイン)$"
)
NO_SITE = any_of(
    r"domain( name)? ([^ ]+ )?(has |is |may be )?(expired|for sale|parked|not configured)",
    r"\w\.\w+ (is|may be) (for sale|parked|available for)",
    r"\b(this|the|your) domain\b",
    r"parked (free|domain|by)|domain parking|domain (steht zum verkauf|kaufen)",
    r"(account|site|website|store|subscription) (has been |has |is )?(suspended|expired|disabled)",
    r"(site|domain|deployment|application|app|tenant|project|account)[ _]not[ _]found",
    r"no such (app|bucket)|nosuchbucket|bucket does not exist|isn't a github pages site",
    r"(site|website|portal|board) (has (been )?moved|is (not|no longer) (active|available|in use))",
    r"site not configured|^the site you .{0,25}(n't|not) be found|requested route \(",
    r"default backend|unknown (domain|host|site)|welcome to nginx|apache2? .{0,20}default page",
    r"domaine (est )?à vendre|dominio (está )?en venta|домен продается",
)
# A page that stands in for a whole site: a server's default, a holding page or a network's portal.
STAND_IN = any_of(
    r"^index of /|^it works\b|^iis\d* |^iis$|internet information services",
    r"welcome to (caddy|openresty)|new (web)?site is (coming|on)|captive portal",
    r"\b(default|test|placeholder|holding) (web ?site )?page\b|web server is (running|working)",
    r"\b(we('re| are|'ve| have)|is|has) mov(ing|ed)\b(?! (fast|forward|the|people|quickly))",
    r"\b(web)?site .{0,30}(coming|launching) soon|^(coming|launching) soon",
    r"wir (ziehen um|sind umgezogen)|nous déménageons|nos (estamos )?muda(mos|ndo)|wij verhuizen",
    r"\b(guest|free) (wi-?fi|wlan)\b|(wi-?fi|wlan|hotspot) (log ?in|sign.?in|portal)",
)
NOT_FOUND = any_of(
    r"(oops|error|http|http error|fehler|erreur|ошибка)?[ !:,-]*(404|410)"
    r"[ .!:|–—-]*(error|gone|((page|file) )?not found)?",
    r"no such (job|page|vacancy|position)|(sorry, )?we (couldn|can)'t find anything here",
    r"not found|nothing (was )?found( at this location)?",
    r".{0,20}(ページ|求人)(情報)?(が|は)(見つかりません(でした)?|存在しません)",
    r".{0,12}(页面|职位|頁面)(不存在|未找到)|找不到(该|此)?(页面|职位|頁面)",
    r".{0,12}(페이지|공고)를 찾을 수 없습니다",
)
# The headline of another error, or of a page that wants the visitor's consent or patience.
INTERRUPTION = any_of(
    r"^((http )?(error|status):? )?(40[0-35-9]|42\d|5[0-3]\d)( |:|$)|bad request|server error",
    r"cookie|consent|privacy|zustimmung|einwilligung|privatsphäre|vie privée|privacidad",
    r"waiting room|\bqueue\b|(are you|you must be) (over |at least )?(18|21)|javascript",
    r"site is (currently )?private|private site|(internal|members|staff|employees) only",
)
# A 404 page is a bot wall if it matches CHALLENGE and does not match MISSING.
CHALLENGE = any_of(
    r"slider|puzzle|\bhumans?\b|\b(ro)?bots?\b|verif|challenge|suspicious|unusual|blocked",
    r"automat|scripted|scrap|crawl|hang tight|back (in|soon|shortly)",
    r"security|firewall|protect|press (and|&) hold|your (browser|connection|network|request)",
    r"(ray|incident|support|reference|request) (id|number|#)|mensch|humain|humano|sicherheit",
    r"captcha|checking|ddos|denied|forbidden|unauthori[sz]ed|please wait|one moment|cookies to",
)
MISSING = any_of(
    r"\b4(04|10)\b|(not|n't|no \w+)[ _]?(\w+ ){0,2}(found|find|exist)|missing|\blost\b|\bgone\b",
    r"moved|expired|closed|filled|wrong turn|dead end|broken link|mistyp|(not|n't) here|fannst",
    r"no longer|no ?such|nothing|cannot get|no (page|job|route)",
    r"gefunden|trouv|encontr|trovat|gevonden|znalez|hitta|fundet|funnet|löy[dt]|nalezen",
    r"leitud|atrast|nerast|nájden|prona[đd]en|najden|намерен|βρέθηκε|נמצא|موجود|tìm thấy|ไม่พบ",
    r"existi?e|esiste|bestaat|istnieje|finns inte|findes ikke|finnes ikke|существует|không tồn",
    r"найден|знайден|găsit|talál|bulunam|ditemukan|見つかり|存在|找不到|未找到|찾을 수",
)
# Reasons other than a closure for which a page may say "not available" or "not found".
EXCUSE = any_of(
    r"temporar|currently (un|not )available|not currently available|right now|at the moment",
    r"(not|n't) actively|at present",
    r"try again(?! (from|with|using))|check back|refresh|reload|maintenance|outage|migrat",
    r"\bbrowser\b(?!'s)|javascript|\bvpn\b|your (region|country|location|network)",
    r"(log|sign)(ged|ed)?[ -]?in to (view|see)|database|(?<!on this )\bserver\b|connection|\bapi\b",
    r"trouble|technical (fault|error)|exception|warning:|redirecting|techni(sch|que)|técnic",
    r"(because|due to) (?!it\b|(the|this) (job|position|role|vacancy|page))|aufgrund|en raison",
    r"^(this|our) (careers?|jobs) (page|site|portal|board) (is|has)|\btrial\b|site owner",
    r"derzeit|zurzeit|momentan|vorübergehend|später|wartung|pour le moment|plus tard|actuellement",
    r"en este momento|más tarde|no momento|mais tarde|più tardi|al momento|tijdelijk|later opnieuw",
    r"minut|just nu|akkurat nå|lige nu|försök igen|prøv ig|riprova|réessay|inténtalo|tente novam",
    r"chwilowo|później|tillfälligt|midlertidig",
    r"tilapäis|dočasně|временно|позже|一時的|暂时|稍后|일시적",
)
NEEDS_SCRIPT = any_of(
    r"(enable|activate|turn on|requires?|aktivieren sie|activer|activez) javascript",
    r"javascript (is |must be )?(required|disabled|enabled|aktivier)|\{\{.{1,80}\}\}",
)
COOKIES = any_of(r"\bcookies\b")
LOADING = any_of(
    r"\{\{.{1,80}\}\}",
    r"^(loading|please wait|wird geladen|lädt|chargement|cargando|carregando|загрузка|読み込み中)"
    r"( \w+){0,3}[ .]*$",
)

# Parts of a page.

CAREERS_HEADING = any_of(
    rf"((all|our|current|open|available|latest|job|search|browse|find|offene|aktuelle|unsere|alle"
    rf"|nos|nuestras|ledige|lediga|avoimet|career|\d+) )*({JOB_NOUNS}|careers?|karriere|carrières?"
    r"|kariera|empleo|carreiras|карьера|employment|recrutement)"
    r"( (at|bei|chez|en|in|with|d'|de).*)?",
    r"(?!.*(phd|doc|doctoral) positions in )"
    r"(\w+ ){1,3}(jobs|careers|vacancies|openings|positions)( (in|at|near) .*)?",
    r"(come )?work (with|for) us|join (us|(our|the) team)|we('re| are) hiring|werken bij.*",
    r"(employment|job|career) opportunities.*|nous rejoindre|rejoignez-nous|offres d'emploi",
    r"trabaja con nosotros|lavora con noi|trabalhe conosco|.*(採用情報|求人一覧)|招聘|채용",
    r"recruit(ing|ment)?|hiring|(jobs?|stellen\w*) (&|und) karriere|karriere (&|und) jobs|вакансії",
    r"リクルート|採用(案内|について)?|求人(情報|案内)|募集職種一覧",
    r"人才招聘|招贤纳士|诚聘英才|加入我[们們]|채용 ?(정보|안내)",
)
OPENINGS_HEADING = any_of(
    r"((our|all|unsere|nos|onze) )?(current(ly)?|open|available|latest|our|offenen?|aktuellen?"
    r"|freie|unsere|nos|onze|openstaande|actuele|lediga|ledige)"
    rf" (open |job |career )?({JOB_NOUNS})\W*",
    r"(positions|roles|jobs) available\W*|(postes à pourvoir|nos offres d'emploi)\W*",
    r"vagas abertas",
    r"posizioni aperte|(актуальные|открытые) вакансии|(採用|募集)(している|中の)(職種|ポジション)",
)
# The heading of any page that is not one job's.
BOARD_HEADING = any_of(
    CAREERS_HEADING.pattern,
    r"(come )?(work|working|life|grow|build) (with|for|at) .*|join (us|our|the) ?.*|why .*",
    r"welcome(,.*| (to|back|at)\b.*)?|willkommen.*",
    r"bienvenue.*|home( ?page)?|about( us)?|contact( us)?",
    r"help wanted|nous recrutons|wir (suchen (dich|sie|verstärkung)|stellen ein)",
    r"verstärken? (sie )?unser team|how (to apply|we hire)",
    r"(our |the )?(recruitment|hiring|application|selection|interview) process",
    r"(job )?search( results\b.*)?|job (details?|description|board|alerts?)",
    r"((job|open|current) )?(vacancy|position|opening|opportunity|posting|offer)( details?)?",
    r"(current|open|available) (\w+ ){1,2}opportunities",
    r"(personal|your|contact) (details|information)|application form|share (this|on).*",
    r"apply( now| here| online)?|vacature|offre d'emploi|entry|(中途|新卒|キャリア)採用|募集要項",
    r"(\w+ )?(sign|log) ?(in|on|up)",
    r"privacy( (policy|notice|statement|pref|sett|&|and).*)?|cookies?.*",
    r".*talent (community|network|pool).*|meet .*",
    r".*(求人・転職|転職サイト|求人サイト).*",
)
# Near a closing notice, these show that the job can still be applied for.
STILL_OPEN = any_of(
    r"(still|remains?) (\w+ )?(open|accept|hiring|recruiting|welcom|consider|review|appl|looking)"
    r"(?!.{0,40}\b(other|similar|many|more)\b)",
    r"(?<!not )apply (below|here)\b",
    r"re-?opened|re-?advertis|re-?posted|been extended|late applications|now open",
    r"\bbut .{0,60}until .{0,20}filled|now extended|continue to accept applications(?! for)",
    r"\bbewerbungen sind noch möglich|trotzdem bewerben|est prolongé|nog solliciteren",
    r"plazo ampliado",
    r"weiterhin (bewerb|möglich|offen)|verlängert|toujours (ouvert|postuler)|sigue abiert",
)
# A prefix such as "Important:", which is dropped before a sentence is read.
ATTENTION = any_of(
    r"(let op|achtung|wichtig|attention|attenzione|atención|atenção|uwaga|obs|huom|pozor|внимание"
    r"|info|information|important|heads up|warning|aviso|avviso|nb) ?[:!] ?",
    r"\W*(update|edit)d?\b[^:]{0,20}\d\)?: ",
)
THIS_JOB = any_of(r"\b(this|that|the) (job|role|position|vacancy|posting)\b")
# Words that tie a notice to the request, as in "the job you are looking for".
ASKED_FOR = any_of(r"\b(you|requested|that|gesuchte|gewünschte|vous|buscas?|procura|zoekt)\b")
OPEN_QUESTION = any_of(r"(what|why|when|how|where|was|warum|wann|wie|que|pourquoi|quand|¿)")
# A contact person's role, which must not be taken for another job's title.
CONTACT = any_of(r"hiring manager|your (\w+ )?(manager|recruiter|contact)|ansprechpartner")
STATUS_LABEL = any_of(r"(?:\w++ )?(?:status|statut|estado|stato) ?:? ?")
# A lone status word, which is a notice when it is beside the job's title. The two groups capture
# its label and its date.
BADGE = any_of(
    rf"({STATUS_LABEL.pattern})?(?:(?:now|already|bereits|déjà|ya|inmiddels) )?"
    r"(?:closed|expired|filled|archived|withdrawn|cancelled|besetzt|abgelaufen|geschlossen|pourvue?"
    r"|expirée|clôturée|cerrada|cubierta|caducada|finalizada|encerrada|scadut[oa]|chiusa|vervuld"
    r"|verlopen|gesloten|tillsatt|besatt?|utløpt|päättynyt|obsazeno|закрыта"
    r"|ingevuld|preenchida|nieaktualn[ae]|betöltve|lejárt|ditutup|закрита"
    r"|募集終了|受付終了|掲載終了|已(?:结束|招满|关闭|下线|截止|結束|關閉)"
    r"|(?:모집|채용) ?완료|마감됨)"
    r"( (?:on|am|le|el|em|il|op) [\w ,./-]{2,20}\d| \w+ (?:day|week|month|year)s? ago)?[.!]?"
)
# In a title these often mean "closed", but they also name a deadline or a shop's last shift.
DOUBTFUL_MARK = any_of(
    r"((모집|채용|접수) ?)?(마감|종료)|終了|停止中|休止中|截止|on hold|paused",
    "(募集|応募)締め?切り?",
)
# Fields that suggest a closed job, in words that make no notice.
DOUBTFUL_FIELD = any_of(
    r"(closing date|deadline|apply by|bewerbungsfrist):? .{4,30}\d[ (–-]+"
    r"(expired|closed|passed|abgelaufen)\)?",
    r"(job )?status: inactive|(status: )?not accepting applications\.?",
)
# The status of a place or an intake that is still open.
OPEN_BADGE = any_of(
    rf"({STATUS_LABEL.pattern}|applications:? (are )?)?(open|offen|ouverte?|abiert[ao]|apert[ao])"
)
NO = word_set("no nein non nee nie não нет false 0 never n/a")
YES = word_set("yes ja oui sí sim tak да true thank thanks sorry")

# Signs of a job.

GENDER_MARK = any_of(r"\b([mwfhdx]/[mwfhdx]|[km]/[km]|all genders)\b|[*:/]in\b")
ROLE = any_of(
    GENDER_MARK.pattern,
    r"engineer\b|developer|manager|analyst|assistant|associate|specialist|co-?ordinator|director",
    r"officer|technician|designer|consultant|administrator|supervisor|operator|executive",
    r"architect\b",
    r"scientist|accountant|representative|advis[eo]r(?!y (board|council|committee|panel)$)",
    r"mechanic\b|electrician|nurse|teacher|driver",
    r"\b(lead|head of|intern|chef|cook|clerk|agent|buyer|planner|writer|editor|tester|welder|vp)\b",
    r"apprentice|trainee|researcher|therapist|pharmacist",
    r"physician|cashier|barista|worker|recruiter",
    r"controller|counsel|lecturer|professor|receptionist",
    r"cleaner|handler|attendant|porter\b|leader\b",
    r"ingenieur|entwickler|mitarbeiter|leiter|berater|techniker|fachkraft|kauf(mann|frau)|referent",
    r"développeu|responsable|chargée? d|technicien|conseill|comptable|stagiaire|vendeu|directeu",
    r"ingenier[oa]|desarrollador|técnic[oa]|analista|gerente|asistente|auxiliar|especialista",
    r"engenheir|desenvolvedor|assistente|addett|impiegat|responsabile|sviluppat|medewerker|monteur",
    r"adviseur|specjalist|kierownik|inżynier|ingenjör|utvecklare|rådgiver|konsulent|medarbe[ij]der",
    r"paralegal|attorney|solicitor|machinist|plumber",
    r"carpenter|installer|inspector|estimator|fitter",
    r"labou?rer|caregiver|custodian|housekeeper|bartender",
    r"dispatcher|instructor|librarian|secretary",
    r"surgeon|veterinarian|dentist|midwife|paramedic|gardener|caretaker|lifeguard|waitress",
    r"ph\.?d\.? (position|student|candidate|stipend)|doktorand|post-?doc|strategist|producer",
    r"programmer|auditor|surveyor|bookkeeper|superintendent|hygienist",
    r"\b(president|chief|expert|owner|fellow|tutor|aide"
    r"|carer|foreman|internship|assembler|generalist)\b",
    r"(?<=\w{3})(olog|ograph|metr|nom|econom)(ist|er)\b|(?<=\w{3})ician\b|\w[·⋅](e|rice|euse|ne)\b",
    r"\b((co-?)?founder|artist|animator|illustrator|copywriter|marketer|evangelist|trainer|coach"
    r"|educator|chemist|physicist|curator|archivist|translator|interpreter|journalist|reporter"
    r"|organi[sz]er|fundraiser|treasurer|registrar|practitioner|lawyer|underwriter|actuary|teller"
    r"|baker|butcher|painter|roofer|joiner|mason|packer|picker|courier|janitor|dishwasher|waiter"
    r"|nanny|stylist|merchandiser|scheduler|drafter|salesperson|scrum master|team member|sysadmin"
    r"|operative|steward|warden|firefighter|ranger|liaison|facilitator|c[eft]o|coo)\b",
    r"(?<=\w)(fachangestellte|fachwirt|assistenz|kraft|helfer|fahrer|meister|macher|bauer)\b",
    r"\b(co[ -]op$|internships$|(working|summer) student|graduate (program|scheme)|helper|examiner"
    r"|banker|captain|deckhand|sales rep|(maintenance|service|lab|vet) tech|dba|sre)\b",
    r"бухгалтер|водитель|водій|продавец|аналитик|(开发|專員|专员|主管|助理)$",
    r"chargé\W{1,2}e\b|スペシャリスト|stażyst|asystent|programist|sprzedawc|magazynier|pracownik",
    r"buchhalter|konstrukteur|verkäufer|lagerist|schlosser|elektriker|tischler|mechatroniker",
    r"auszubildende|duales studium|(fach|ober|zahn|assistenz)arzt|informatiker|pädagog|disponent",
    r"\b(ouvrier|opérateu|coordinateu|animateu|formateu|chauffeur|magasinier|juriste|apprenti)",
    r"ontwikkelaar|verpleegkundige|stagiair|programador|diseñador|coordinador|vendedor|estagiári",
    r"майстер|розробник|інженер|セールス|プログラマ|ディレクター|プランナー|ドライバー|研究員|技術者",
    r"施工管理|総合職|技術職|製造職|販売職|調理師|栄養士|療法士|衛生士|整備士|インターン(?!ネ)",
    r"sachbearbeit|werkstudent|praktik(um|ant)|erzieher",
    r"pfleger|mechaniker|elektroniker|ausbildung zu",
    r"alternan(t|ce)|infirmi|educateu|gestionnaire|administrativ[oa]|operari[oa]|enfermer|\bjefe\b",
    r"sérfræðing|fulltrú|stjóri|starfsma|forritar|kennar|薬剤師|保育士|介護(職|福祉士)",
    r"udvikler|utvikler|看護師|デザイナー|スタッフ|マネージャー|コンサルタント|事務",
    r"asiantuntija|päällikkö|инженер|менеджер",
    r"^(senior|junior|sr|jr|principal|deputy)\b\.? "
    r"(?!liv|care|cent|school|high|citiz|hous|team|leag)",
    r"\b(faculty$|adjunct|fellowships?$|studentship|assistantship|headteacher|dev$|devops$|hacker"
    r"|scholar$|paraprofessional|substitute|counsell?or|caseworker|advocate|ambassador|broker|trader"
    r"|appraiser|adjuster|assessor|investigator|processor$|server$|host(ess)?$|busser|concierge"
    r"|sommelier|florist|groomer|barber|hairdresser|tailor|machine op|millwright|bricklayer"
    r"|plasterer|glazier|fabricator|rigger|lineman|handyman|landscaper|groundskeeper|farmhand|pilot$"
    r"|guard$|loader|stocker|pastor|chaplain|chair$|dean|trustee|business partner|crew member)\b",
    r"\b(koch|köchin|bäcker|maler|maurer|zimmerer|dachdecker|gärtner|friseur|kellner|aushilfe|azubi"
    r"|arzt|ärztin|lehrer|anwalt|sekretär)(in)?\b|(?<=\w)(therapeut|(?<!beg)leitung|führer|planer|prüfer"
    r"|betreuer|zeichner|anwalt|installateur|spezialist|koordinator)(in)?\b",
    r"\b(cuisinier|serveu[rs]e?|boulanger|mécanicien|électricien|plombier|menuisier|conducteur"
    r"|commercial\W{1,2}e|secrétaire|graphiste|concepteur|chercheur|doctorant|employée?|aide.soignant"
    r"|cociner[oa]|camarer[oa]|dependient[ae]|contable|contador|mecánico|electricista|ejecutiv[oa]"
    r"|encargad[oa]|becari[oa]|practicante|motorista|atendente|coordenador|operador|consultor"
    r"|ingegnere|progettista|operai[oa]|programmatore|kok|verkoper|begeleider|docent|leerkracht"
    r"|kierowca|handlowiec|księgow[ya]|technik|monter|konsultant|säljare|vývojář|programátor)\b",
    r"^stage( \d)?( ?[:–-]| (de|en|bac|m[12]|pfe)\b| d')",
    r"^招聘[:：]|(编辑|文案|销售|会计|教师|顾问)$",
    r"examensarbete|exjobb|(abschluss|master|bachelor)arbeit|\b(master'?s?|bachelor'?s?) thesis",
    r"\b(programer|inženjer|inženir|menadžer|prodavač|vozač|računovo[dđ]|saradnik|suradnik|dizajner"
    r"|inginer|programator|contabil|șofer|dezvoltator|manažér|inžinier|účetní|fejlesztő|mérnök"
    r"|munkatárs|uzman|geliştirici|sorumlusu|kehittäjä|insinööri|arendaja|vadybinink|inžinier"
    r"|nhân viên|chuyên viên|kỹ sư|lập trình viên|thực tập sinh|staf|karyawan)",
    r"μηχανικός|προγραμματιστ|υπάλληλος|מפתח|מהנדס|מנהל|مهندس|مطور|محاسب|برنامه.?نویس|کارشناس",
    r"เจ้าหน้าที่|พนักงาน|วิศวกร|엔지니어|디자이너|매니저|工程師|设计师|分析师|实习生",
    r"программист|дизайнер|оператор|администратор|руководитель|консультант|спеціаліст|mühendis",
    r"специалист|разработчик|エンジニア|営業|工程师|经理|개발자",
)
APPLY = any_of(
    r"\bapply\b|application|\b(cv|resume)\b|bewerb|postul|candida|aplica|inscri|solicit|sollicit",
    r"aplikuj|ansök|ansøg|\bsøk|\bhae\b|odpověd|отклик|başvur|応募|エントリー|申请|投递|지원",
    r"i'm interested|register (your )?interest|mám zájem|\bsøg\b|hakemu|reageer|jelentkez|lamar",
)
# Text that may come before a notice without changing what the notice is about.
NEUTRAL_CAPTION = any_of(
    rf"^(how to |to |jetzt |online |je )?({APPLY.pattern})",
    r"sorry|oops|thank|notice|\bnote\b|^update|important|attention|heads up|status|^[!×⚠].?$",
    r"^(\w+ )?(closed|expired|filled)$|schade|leider|hinweis|désolé|lo sentimos|helaas|spiacenti",
    r"niestety|tyvärr",
)
TERMS = any_of(
    r"(full|part)[ -]?time|permanent|salary|(per|an) (hour|annum|year)|\bhybrid|\bremote\b",
    r"vollzeit|teilzeit|befristet|\bcd[id]\b|temps plein|jornada|híbrido|tempo (pieno|indeter)",
    r"uur per week|etat\b|heltid|fuldtid|fast stilling|kokoaika|úvazek|полн\w+ (день|занят)",
    r"(повна|часткова) зайнятість|deltid|deeltijd|tempo integral",
    r"正社員|給与|全职|薪资|정규직",
)
DUTIES = any_of(
    r"responsibilit|requirements|qualifications|duties|you('ll| will)|about (the|this) (role|job)",
    r"job description|years? (of )?(\w+ )?experience|(are|is) (required|expected|needed)",
    r"we('re| are) (hiring|looking for|seeking) an?\b|aufgaben|\bprofil|anforderungen|wir suchen",
    r"missions|nous recherchons|requisit|funciones|responsabilidades|buscamos",
    r"wat ga je|functie-?eis",
    r"wymagania|obowiązk|arbetsuppgifter|kvalifika|opgaver|oppgaver|tehtäv|požadujeme|обязанност",
    r"требовани|仕事内容|業務内容|応募資格|岗位职责|任职要求|주요 ?업무|자격 ?요건",
)
# A heading that is a sentence, or the headline of an article, is not a job title.
SENTENCE = any_of(r"\b(you|your|we|our|us|that|is|are)\b|[.!?]$")
SLOGAN = any_of(SENTENCE.pattern, r"( [^ ]+){7}")
# A few words that end in no plural, and perhaps an aside such as a team or a place.
PLAIN_TITLE = any_of(
    r"(((?!(the|an?|to|for|by|with|as|on|is|are|and|your|my) )[\w.+#&/*:-]+ ){0,5}"
    r"[\w.+#&/*:-]*[^\Ws])(,? [(–—-].{1,40}|, .{1,40})?"
)
TITLE_LABEL = any_of(
    r"((job |position )?title|position|role|vacancy|job|(we're |we are |now )?hiring|stelle|poste"
    r"|puesto|vacature|job (opening|opportunity|posting|vacancy)"
    r"|stellenangebot|stellenausschreibung"
    r"|offre d'emploi|oferta de (empleo|trabajo)|wir suchen|nous recrutons) ?[:–-] ",
    r"(we('re| are) (hiring|looking for|recruiting)|now hiring|join (us|our team) as) (an?|our) ",
)
# What a heading may say around a title. Unlike a label, it does not show that a line is a title.
BEFORE_TITLE = any_of(
    r"((.{1,40} (is|are) |we're |now )?(currently |now )?(hiring|looking for|seeking|recruiting)"
    r"( for)?|.{1,40} (seeks|needs)|we (need|want)|join .{1,30} as|become(?= our)"
    r"|apply (for|as)( the (position|role) of)?)"
    r" (an?|our( next| new| first)?)( (experienced|talented|passionate|motivated|seasoned|skilled"
    r"|enthusiastic|ambitious|awesome|great|new|\w+-based),?)* ",
    r"((.{1,40} is|we are|we're|now) hiring[:!]?|apply for|wanted[:!]|help wanted:) ",
    r"(careers?|jobs|vacancies|karriere|recrutement|(job|position) (description|offer|advert|ad)"
    r"|(open|new) (position|role|vacancy)|(employment|career) opportunity|job details"
    r"|application for|applying for) ?[:–—/|>»-] ",
    r"(wir suchen|.{1,40} sucht)( ab sofort)?( eine?[nr]?([/*:]\w{1,2})?)? ",
    r"(nous (recherchons|recrutons|cherchons)|.{1,40} (recrute|recherche))"
    r" (une?|son|sa|notre)(\W{1,2}(e|une|sa)\)?)? ",
    r"(vacature|vaga( de| para)?|gezocht:|(wij|we) zoeken een|(buscamos|se busca)( una?(/a)?)?"
    r"|cercasi|vi s[oö]ker( en)?|вакансия:?) ",
)
AFTER_TITLE = any_of(
    r"((?<!doctoral)(?<!phd) position)?[ (–—-]+(now )?available( now| immediately)?[!)]*$",
    r"(?<=[a-z]{5})\.$| to join (us|(our|the) (\w+ )?team)[.!]?$",
    r" (wanted|needed|gesucht|gezocht|application)!?$| ?の?募集(中|要項)?!?$",
    r"( [–—-])? (job (posting|opening|advert|ad|offer|opportunity|vacancy)|vacancy|vacature)$",
)
GENDERS = any_of(r"\(?([mwfhdx] ?[/|] ?[mwfhdx]( ?[/|] ?[mwfhdx])?|all genders|gn)\)?")
# The label of a title that stands in the next cell or line.
TITLE_CAPTION = any_of(
    r"((job|position|post|role|working) title|stellenbezeichnung|intitulé du poste"
    r"|(募集)?職種名?) ?:?"
)
TITLE_NOISE = word_set("m w d f h x k all genders gn and the of for a an und et in mwd")
TITLE_SHORTHAND = {
    "sr": "senior",
    "snr": "senior",
    "jr": "junior",
    "mgr": "manager",
    "eng": "engineer",
    "dev": "developer",
    "asst": "assistant",
    "rep": "representative",
}

# Lists of jobs.

# A line that says how many jobs there are and implies that all are shown.
STATED_TOTAL = any_of(
    rf"\b(?:all|alle|les|las|todas as) (\d{{1,3}}) (?:\w+ ){{0,2}}(?:{JOB_NOUNS})\b",
    r"\b1 ?(?:-|–|to|bis) ?(\d{1,3}) (?:of|von|sur|de) \2\b",
    rf"\b(\d{{1,3}}) (?:of|von|sur|de) \3 (?:\w+ )?(?:{JOB_NOUNS}|results)\b",
    rf"^(?:we have |there are )?(\d{{1,3}}) (?:open |current |offene )?(?:{JOB_NOUNS})"
    r"(?: found| available)?\.?$",
)
NO_OPENINGS = any_of(
    r"^(?!if |when |should )(\w+[ ,']+){0,6}(no|(not|n't) (\w+ )?have any) (current |open |job )*"
    r"(vacancies|openings|open (positions|roles)|(positions|roles|jobs) (open|available))\b"
    r"(?! (match|found|for|in|that))",
    r"(derzeit|zurzeit|aktuell|momentan) (\w+ ){0,3}keine (offenen|freien) stellen",
    r"aucun poste (à pourvoir|vacant)|no hay vacantes|geen (openstaande )?vacatures",
)
MORE_PAGES = any_of(
    r"^(next|weiter|suivant|siguiente|2$|[›»]$)|(load|show|see|view) more|mehr (laden|anzeigen)",
    r"page \d+ of|filtered|matching|clear (all )?filters",
)

# URLs. A route is one whole segment of a path, without its extension.

SIGN_IN_ROUTE = any_of(
    r"(user|candidate|wp|account)?[_-]?(log|sign)[_-]?(in|on)|sso|saml2?|oauth2?|auth|authwall",
    r"authori[sz]e|authenticate|adfs|anmelden|anmeldung|connexion|(cookie[_-]?)?consent|cookiewall",
)
SIGN_IN_HOST = any_of(r"(login|signin|sso|auth|accounts?|idp?|consent|guce)\.")
DOWN_ROUTE = any_of(
    r"(site[_-]?|under[_-]?)?maintenance([_-]?(page|mode))?|wartung|outage|offline|50[0-4]",
    r"(service|temporarily)[_-]?unavailable|server[_-]?error",
)
NOT_FOUND_ROUTE = any_of(
    r"(error[_-]?|page[_-]?)?(404|410)([_-]?(error|page|not[_-]?found))?",
    r"(page[_-]?)?not[_-]?found|expired",
    r"(job|position|vacancy|posting|role)[_-]?"
    r"(not[_-]?(found|available)|expired|closed|filled|removed|no[_-]?longer[_-]?available)",
    r"(expired|closed)[_-]?(job|position|vacancy|posting)",
)
NOT_FOUND_QUERY = any_of(
    r"(error|(job[_-]?)?(not[_-]?found|expired|closed))=(true|1|yes)",
    r"(error|status|reason|message|msg)=(404|(job[_-]?)?not[_-]?found|job[_-]?(expired|closed))",
    r"\w+=expired_jd_redirect",
)
RETURN_QUERY = any_of(r"(return|redirect|next|continue|back|goto)\w*=")
HOME_ROUTE = any_of(r"home|index|default|[a-z]{2}([_-][a-z]{2})?")
JOB_ADDRESS = any_of(
    r"job|career|vacan|position|opening|opportunit|recruit|hiring|employment|posting|stelle|karri",
    r"emploi|carriere|offre|recrut|empleo|trabaj|\bvagas?\b|lavor|vacature|werken|praca|stilling",
    r"karier|kariyer|carreira|lediga|rekry|tyopaik|вакан|карьер",
    r"\bjoin\b|rejoi[gn]|work-(with|for|at)|\broles?\b|saiyo|求人|採用",
)
BOARD_ROUTE = any_of(
    rf"({JOB_NOUNS}|careers?|karriere|carrieres?|search|all|home|index|default)",
    r"[a-z]{2}([_-][a-z]{2})?",
    r"(open|current|all|search|job)[_-](positions|roles|jobs|openings|vacancies|results|search)",
    r"(join|work)[_-]((with|for)[_-])?us|join([_-](our|the)[_-]team)?|employment|hiring|saiyou?",
    r"recruit(ing|ment)?|recrutement|nous-rejoindre|rejoignez-nous|offres-d-?emplois?|werken-?bij",
    r"(job|career|employment)[_-]opportunities|offene-stellen|jobs-(und-)?karriere|kariera|empleo",
    r"trabaja-con-nosotros|lavora-con-noi|trabalhe-conosco|lediga-(jobb|tjanster)",
)
