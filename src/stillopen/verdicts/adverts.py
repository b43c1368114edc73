"""Weighs the evidence that a text under a title is a job advert.

Articles, courses, grants and products also have a heading, prose and something to apply for. An
advert differs in its parts: a role for a title, sections on duties and requirements, labelled
terms, and an employer who speaks to candidates. A longer text needs more of them, because it has
more room to use their words by chance.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate, chain

from stillopen.parsing.html.document import Document
from stillopen.parsing.html.layout import Line
from stillopen.parsing.html.visibility import Zone
from stillopen.parsing.text import any_of, fold, weight
from stillopen.verdicts import vocabulary
from stillopen.verdicts.fields import Field, labelled_fields
from stillopen.verdicts.titles import is_role
from stillopen.verdicts.topics import count_topics

PASSWORD = "input[type=password]"
_LINES_SEARCHED = 300
_CONTROLS_SEARCHED = 1000
_CLOSING_LINES = 8
_TEXT_SEARCHED = 6000
_LONGEST_CAPTION = 70
_LONGEST_CONTROL = 80
_BRIEF_TEXT = 400
_SHORT_TEXT = 1200
_LONG_TEXT = 14_000
_POINTS_NEEDED = 5
_POINTS_OF_A_LOOKALIKE = 3
_MOST_PHRASES = 4
_MOST_FOR_TOPICS = 4
_TOPICS_BY_CHANCE = 3
_TEXT_PER_TOPIC = 3000
_DECISIVE_DOUBT = 9
_FEWEST_REQUIREMENTS = 3
_FEWEST_JOB_LINKS = 3
_FEWEST_BULLETS = 5
_SHORTEST_BULLET = 20
_BULLETS = "•·・●▪*-– "
_PIECE_OF_PATTERN = re.compile(r"\\.|\[(?:\\.|[^]])+]|\(\??|[^\\[(]+")
_DECORATION = re.compile(r"\n[\W\d_]+")
# Events and courses have a place and dates too, but only a job has these.
_FIELDS_OF_EMPLOYMENT = frozenset({Field.PAY, Field.TYPE, Field.POST})


def _alternatives(patterns: tuple[str, ...]) -> str:
    """Join the patterns. No group is read, and a search that captures none is quicker."""
    pieces = _PIECE_OF_PATTERN.findall(f"({'|'.join(patterns)})")
    return "".join(["(?:" if piece == "(" else piece for piece in pieces])


def _caption(*patterns: str) -> re.Pattern[str]:
    """Compile alternatives that match at the start of any line of a text."""
    return any_of(rf"\n{_alternatives(patterns)}")


def _phrase(*patterns: str) -> re.Pattern[str]:
    """Compile alternatives that match at the start of any word."""
    return any_of(rf"\b{_alternatives(patterns)}")


_DUTIES = _caption(
    r"([\w&/']++ ){0,4}(responsibilit(ies|y)|duties|accountabilities)\b|essential (job )?functions",
    r"(about|overview of|purpose of|summary of) (the|this) (role|job|position|post|opportunity)",
    r"(job|role|position|post|vacancy) (description|summary|purpose|overview|profile|details)\W*\n",
    r"(the|your) (role|job|position|mission|tasks|impact|day.to.day)\W*\n|(key |main )?tasks\W*\n",
    r".* you('ll| will)( be)?:\n|how you('ll| will) (contribute|make an impact|help)",
    r"what you('ll| will| would)? (be )?(do|doing|work|own)|in this (role|position)|you will\W*\n",
    r".{0,30}?(aufgaben(gebiet|bereich|schwerpunkte)?|tätigkeiten)\b|stellenbeschreibung",
    r"(was|das) (dich|sie) (bei uns )?erwartet",
    r"das erwartet (dich|sie)|(deine|ihre) (rolle|mission)",
    r"(vos|les|tes|votre|ta) (\w++ )?(missions?|responsabilités|tâches|rôle)|missions\b",
    r"descripti(on|f) d(u poste|e l'offre)|le poste\W*\n|activités principales",
    r"(\w++ ){0,2}(funciones|responsabilidades|tareas|atribuições|mansioni|responsabilità)\b",
    r"descri\w+ (del puesto|de la oferta|da vaga|del ruolo|del lavoro)|qué harás|tu misión",
    r"wat ga j(e|ij) doen|functie-?omschrijving",
    r"(jouw |je )?(taken|werkzaamheden)|(over )?de functie",
    r"(\w++ ){0,2}(obowiązk|arbetsuppgifter|(arbejds)?opgaver|(arbeids)?oppgaver|обязанности)",
    r"ce que (tu|vous) (feras|ferez|vas faire|allez faire)|o que você (vai fazer|fará)|atividades",
    r"(deine|ihre) verantwortung|das machst du|dit ga je doen|обов'язки|чем предстоит заниматься",
    r"om (rollen|tjänsten|jobbet|stillingen)|(työ)?tehtävä",
    r"náplň práce|feladat|iş tanımı|starfssvið",
    r"helstu verkefni|.{0,6}(仕事内容|業務内容|職務内容|仕事の内容|募集要項|募集背景)",
    r"arbetsbeskrivning|work performed|opis (posla|radnog mjesta|radnog mesta|dela|stanowiska)",
    r"(\w++ )?(odgovornosti|zaduženja|responsabilități|zodpovednos|sorumluluklar|tanggung jawab)",
    r"mô tả công việc|deskripsi pekerjaan|descrierea (postului|jobului)|tööülesanded|darbo pobūdis",
    r"darba pienākumi|αρμοδιότητες|отговорности|תיאור (ה?משרה|ה?תפקיד)|المهام|الوصف الوظيفي",
    r"شرح (شغل|وظایف)|หน้าที่(และ)?ความรับผิดชอบ|รายละเอียดงาน",
    r"(岗位|工作)(职责|内容)|职位描述|職務說明|工作內容|(주요|담당) ?업무",
)
_PROFILE = _caption(
    r"([\w&/,']++ ){0,4}(qualifications?|(?<!system )(?<!entry )requirements)\W*( and .*| & .*)?\n",
    r"about you\W*\n|who you are|your (profile|background|skills|experience)\W*\n|you have\W*\n",
    r"(what|who) (we('re| are)? look|you('ll| will)? (bring|need to (have|succ|bring)))",
    r".* you (have|bring|need|need to have|should have|must have|are):\n",
    r"your background|.*fit (for you )?if",
    r"person specification|(must|nice).to.haves?|must.haves?\W*\n|(the )?ideal candidate",
    r"(\w++ )?(skills|education|knowledge),? (and |& )?(\w+ and )?(experience|abilities)",
    r"(required|essential|desired|desirable|preferred) (skills|experience|criteria)",
    r"you('ll)? (need to have|should have|bring)",
    r"(ihr|dein|votre|ton|jouw|tu|il tuo) (profi|perfil)",
    r"profil\W*\n|(\w++ )?(anforderung|qualifikation|voraussetzungen)|wir erwarten",
    r"(was|das) (du|sie) mitbring|das bring(st du|en sie) mit|(sie|du) bring\w+ mit",
    r"profil (recherché|souhaité|du candidat)",
    r"compétences (requises|attendues)|(\w++ )?requisit[io]",
    r"(qué|lo que) buscamos|se requiere|perfil (del candidato|requerido)|qualificações",
    r"functie-?eisen|wie ben jij|wat (vragen w|breng j|neem j)|(\w++ )?(wymagania|kvalifika)",
    r"vem är du|om dig|din (profil|bakgrund|baggrund)|požadujeme|odotamme|edellytämme|требования",
    r"elvárások|aranan nitelikler|(menntunar- og )?hæfniskröfur|.{0,4}(応募資格|応募要件|応募条件)",
    r"(what )?we (expect|need|require)\b.{0,12}\n|bonus points|((key|technical) )?skills\W*\n",
    r"(das |was )?(wünschen wir uns|wir uns wünschen)|(das|was) (dich|sie) auszeichnet",
    r"das zeichnet (dich|sie) aus|ce que nous (attendons|recherchons)|wat w(ij|e) (vragen|zoeken)",
    r"o que (esperamos|buscamos)|oczekujemy|вимоги|(мы|ми) (ожидаем|очікуємо)|(职位|工作)要求",
    r"(tražimo|očekujemo|pričakujemo|uslovi|uvjeti|cerințe|požadavky|požiadavky|vaatimukset)",
    r"yêu cầu|kualifikasi|persyaratan|genel nitelikler|ootame sinult|reikalavimai|prasības",
    r"(απαραίτητα )?προσόντα|изисквания|דרישות|المتطلبات|المؤهلات|مهارت.?های|คุณสมบัติ",
    r"必須(要件|条件|スキル)|歓迎(要件|条件|スキル)",
    r"求める|任职(要求|资格)|(職務|岗位)要求|자격 ?요건",
)
# How the items of a list of requirements start, whatever heading the list has.
_REQUIREMENT = _caption(
    r"you( have| are|'ve|'re| bring| possess| hold)\b|\W*\d+[-–+\d ]* years|(an? |the )?ability to",
    r"([\w-]++ ){0,2}(experience (in|with|of|as|\w+ing)|(knowledge|understanding) of|degree in)\b",
    r"(strong|excellent|good) .{0,40}skills",
    r"(proven|demonstrated|fluent in|proficien|familiarity with)",
    r"must (be able|have)|(du|sie) (hast|haben|bist|verfüg|bring)",
    r"(\w++ ){0,2}\w*(erfahrung|kenntnisse)",
    r"vous (avez|êtes|maîtrisez)",
    r"(\w++ )?(expérience|experiencia|esperienza|conocimientos?|maîtrise) ",
    r"je (hebt|bent|beschikt)|du (har|är|er) |.{0,40}(経験|経験がある方|できる方|お持ちの方)\n",
)
_OFFER = _caption(
    r"(\w++ ){0,2}(benefits|perks)( (and|&) \w+)?\W*\n|(what )?we offer|what's in it for you",
    r"compensation|how to apply|to apply|why (join|work)|equal (employment )?opportunit",
    r"(was |das )?(wir (\w++ )?bieten|bieten wir)|unser angebot|(ce que )?nous (vous )?offrons",
    r"avantages|(qué |te |se )?(ofrecemos|ofrece)|oferecemos|benefícios|(cosa )?offriamo",
    r"wat bieden w|wij bieden|oferujemy|vi (erbjuder|tilbyr|tilbyder)|tarjoamme|nabízíme|условия",
    r"darauf (kannst du dich|können sie sich) freuen|wat w(ij|e) bieden|(ми )?пропонуємо",
    r"(šta |što )?nudimo|ponujamo|(ce )?oferim|ponúkame|amit kínálunk|pakume|siūlome|piedāvājam",
    r"quyền lợi|phúc lợi|προσφέρουμε|(ние )?предлагаме|المزايا|مزایا|สวัสดิการ",
    r"мы предлагаем|o que oferecemos|福利待遇",
    r"福利厚生|待遇|選考|休日|応募方法|복리 ?후생|전형 ?절차",
)
# A loan has requirements and benefits too, but its page does not head them with "we".
_WE_OFFER = _caption(
    r"(what )?we offer|(was |das )?(wir (\w++ )?bieten|bieten wir)|darauf k\w+ \w+ \w+ freuen",
    r"(ce que )?nous (vous )?offrons|(wat )?w(ij|e) bieden|wat bieden w|oferujemy|vi erbjuder",
)
# What an employer says to candidates, and hardly anyone else says.
_HIRING = _phrase(
    r"(we('re| are)|is|are) (\w+ly |now )?(seeking|hiring|recruiting)|we seek|seeks an?\b",
    r"(we('re| are)|is|i'm|i am) (\w+ly |now )?(looking|searching|hunting|on the (hunt|lookout))"
    r" (for (an?|some|([\w,-]++ ){0,4}(people|candidates|individuals))|to (hire|appoint))",
    r"(like|want|love) to (join us|work (with|for) us)|(love|like|want) to hear from you",
    r"(successful|ideal|right|qualified) (candidate|applicant)|post.?holder|the incumbent",
    r"this (role|position|post is|vacancy)|the (role|post|position) (is|will|requires)",
    r"you('ll| will) (be responsible|join|report|work|lead|manage|own|support|be part|run)",
    r"report(s|ing) (directly )?to the|(to )?join (our|a|the) (\w++ ){0,3}team",
    r"years?'? (of )?([\w-]++ ){0,3}experience",
    r"(experience|degree|education) (is |are )?(not )?(required|essential|pref)",
    r"(applicants|candidates) (should|must|are expected)",
    r"positions? [^.\n]{0,100}(is|are) available|interested\? |drop us a line",
    r"bewirb dich|bewerben sie sich|(ton|votre|je|jouw|uw|seu|il tuo) (cv|currículo)\b",
    r"досвід роботи|(ваше|своє|свое) резюме",
    r"we look for (people|candidates|someone)",
    r"equal (employment )?opportunit|reasonable accommodation|right to work|401\(?k",
    r"(your|a) (cv|resume)\b|cover(ing)? letter|send (us )?your (application|portfolio)",
    r"applications are invited|invites applications|(opportunity|vacancy) has arisen",
    r"as (an?|our|the) ([\w&/-]+ ){0,6}[\w-]+, you('ll| will)",
    r"apply(ing)? for this (job|role)",
    r"paid (time off|holidays|vacation)|annual leave|pension (plan|scheme)|pre-employment",
    r"competitive (salary|pay|compensation)|(salary|pay) range|per annum|pro rata",
    r"(wir suchen|suchen wir|sucht) |nächstmöglichen",
    r"(ihre|deine) (\w++ )?bewerbung|lebenslauf",
    r"berufserfahrung|abgeschlossene\w* \w*(ausbildung|studium)",
    r"(un)?befristet|entgeltgruppe",
    r"nous (recherchons|recrutons)|recrute ",
    r"votre candidature|lettre de motivation|rattachée? ",
    r"vous (serez|aurez|justifiez)|ans d'expérience",
    r"poste (est )?(à pourvoir|basé)|cd[id]\b",
    r"buscamos|estamos buscando|se (busca|necesita|precisa)|selecciona(mos)? |procuramos",
    r"a[nñ]os de experi|experiencia (mínima|previa|demostrable)",
    r"incorporación|tu (cv|currículum)",
    r"cerchiamo|(stiamo|siamo) (cercando|alla ricerca)",
    r"la risorsa|il candidato|anni di esperi",
    r"(wij|we) zoeken|zoeken (wij|we)|op zoek naar een",
    r"werkervaring|je sollicitatie|uur per week",
    r"poszukujemy|szukamy|vi s[oö][kg]er|s[oö][kg]er vi",
    r"(er|är) du (en|vår|vores)|ans[oö][kg]n",
    r"søknad|etsimme|haemme|hledáme|мы ищем|опыт работы|keresünk|leitar (að|eftir)|umsókn",
)
# The words that lead up to a role, whatever it is called.
_BEFORE_ROLE = any_of(
    r"\b((looking|searching) for|seeking|seeks|hiring|recruiting) (an?|our)( [\w,-]+){0,4}$",
    r"(^|[.!\n] ?)(as (an?|our|the)( new)?|als|en tant que|como|come|som|jako)$",
    r"\b((position|role|post) of|join (us|\w+ team) as an?|poste de|puesto de|stelle als)$",
    r"\b(suchen|sucht|recherchons|recrutons|zoeken|zoek naar|buscamos|cerchiamo|söker)"
    r" ([\w/*:()]+ ){0,4}(eine?[nr]?|une?|una|een|en)([/*:(]\w{1,2}\)?)?$",
)
_ONE_POST = _phrase(
    r"this (role|position|vacancy)\b|the (job )?(role|position) (is|will)|the successful candidate",
    r"we('re| are) (\w+ly |now )?(looking for|seeking|hiring) (an?|someone) ",
    r"die(se)? stelle ist|suchen (wir )?(\w+ ){0,4}eine[n/]|ce poste\b|nous recherchons une?\b",
    r"este puesto|buscamos una? |deze (functie|vacature)|(zoeken w\w+|op zoek naar) een ",
)
_HIRING_WITHOUT_SPACES = any_of(
    r"募集し|応募|経験者|実務経験|未経験|正社員|試用期間|社会保険|招聘|工作经验|應徵|경력|채용"
)
_APPLY_BUTTON = _caption(
    r"(easy |quick |click (here )?to |info & )?apply\W*\n",
    r"apply (now|here|online|today|for|to|via|with)",
    r"(submit|send|start) (your |an |a )?(application|cv|resume)|i'm interested",
    r".{0,25}(bewerb(en|ung)|postul(er|ez|ar|a)"
    r"|candidat(er|ar|i|ura|ure|e-se)|sollicit(eer|eren))\b",
    r"inscr[ií]b(ete|irme|irse)|aplica(r|r? ahora)?\W*\n|aplikuj|ansök",
    r"ansøg|s[oø][kg] (på )?(stilling|job|tjänst)|hae\b|откликнут",
    r"başvur|jelentkez|odpovědět|sækja um|.{0,12}(応募|エントリー|應徵|申请|投递|지원하기)",
)
_MAILBOXES = ("jobs", "job", "careers", "recruitment", "recrutement", "bewerbung", "karriere", "hr")
_JOBS_MAILBOX = any_of(rf"\b({'|'.join(_MAILBOXES)})@")
_MAILTO_JOBS = ", ".join(f'a[href^="mailto:{name}@"]' for name in _MAILBOXES)
_HEADLINE = any_of(
    r"^(the )?(a day|how|what|why|when|where|should"
    r"|meet|best|top|ultimate|introducing|hire|find)\b",
    r"^(the )?\d{1,3}\+? (?!(hours?|hrs?|months?|weeks?"
    r"|days?|years?|x|fte)\b)([\w-]++ ){0,4}\w+s\b",
    r"\b(how to|tips|guide to|vs|versus|templates?"
    r"|examples?|trends|salaries|salary (guide|in)|faqs?)\b",
    r"\b(interview (with|questions)|case study|webinar|podcast|appoint(s|ed)|announces|welcomes)\b",
    r"\b(courses?|degree|certificate|bootcamp|scholarships?|grants? program\w*|services|software)$",
    r"\b(diploma|(careers?|jobs?) fair|credit card|loan|grant)( 20\d\d)?$|\bbootcamp in\b",
    r"^(weiterbildung|fortbildung|lehrgang|stellenbeschreibung|fiche de poste|descripción del?) ",
    r".job description\b|^(wie|was|warum|comment|pourquoi|cómo|qué|por qué|fiche métier|devenir) ",
    r"\b(berufsbild|tipps|ratgeber|conseils|consejos)\b|とは|方法|ランキング|インタビュー",
)
# The lines of an article, of a shop, and of advice about an occupation.
_BYLINE = _caption(
    r"(written|reviewed|medically reviewed) by|about the author|table of contents?|key takeaways",
    r".{0,40}?\bmin(ute)?s? read|(reading|read) time|lesezeit|temps de lecture|conclusion\W*\n",
)
_OTHER_TRADE = _caption(
    r"add to (cart|bag|basket)|buy (it )?now|in den warenkorb|ajouter au panier|añadir al carrito",
    r"カートに入れる|tuition( fees?| rates?|\W*\n)",
    r"course (fees?|content|overview)|entry requirements",
    r"what you('ll| will) (learn|study)\W*\n|ingredients\W*\n",
    r"(curriculum|syllabus|modules|speakers)\W*\n|admissions? requirements|fees (and|&) funding",
    r"who is this (course|program\w*) for|enroll? now|(get|buy|book) (your )?(tickets?|place)",
    r"(kurs|lehrgangs|teilnahme|studien)gebühr|jetzt buchen",
)
_ADVICE = _caption(
    r".*job descriptions? (templates?|examples?|samples?|faq)|(sample|example) .*job description",
    r"how to (become|write)|.*\b(job outlook|(average|median) (\w++ )?(salary|pay))",
    r".*interview questions",
    r"what does an? .* do\W*\n|(use|download|copy) (this|the) template|post this job",
    r"wie (wird man|werde ich)|was (macht|verdient) (man|ein)|comment devenir|qué hace un",
    r"(stellenbeschreibung|stellenanzeige|fiche de poste|descripción del? puesto)"
    r" .*\b(muster|vorlage|modèle|exemple|plantilla|ejemplo)\b",
)
_TEMPLATE = _phrase(
    r"(this|our|free) (\w++ ){0,5}template\b|use this (sample|example)|(in|write) a job description"
)
_PLACEHOLDER = any_of(
    r"[\[{<](your |insert )?(company( name| x)?|location|city|job title|email( address)?)[\]}>]"
)


class Evidence(Enum):
    NONE = auto()
    SOME = auto()
    """Too little to call the job open, and too much to treat the page as one without a job."""
    ENOUGH = auto()


def weigh_advert(
    title: str, body: list[Line], document: Document, *, expected: int, is_job_title: bool = False
) -> Evidence:
    """How well `body` shows a job with this title.

    `expected` counts the reasons outside the text to expect a job here, such as the URL's form.
    `is_job_title` says that the page's main heading is this title, and is plainly a job's.
    """
    advert = _Advert(title, body, document, is_job_title)
    is_short = advert.size < _SHORT_TEXT
    if only_links_to_jobs(body) and not advert.can_apply:
        return Evidence.NONE
    # A few lines at a job's address have no room for sections, but they can offer to apply.
    if advert.size < _BRIEF_TEXT and expected and advert.can_apply and not advert.doubt:
        # A form for a new account is as short, and a shop's has a button to apply a voucher.
        is_account_form = not advert.has_role and document.has(PASSWORD)
        return Evidence.NONE if is_account_form else Evidence.ENOUGH

    needed = _POINTS_NEEDED + (not is_short) - expected
    points = particular = 0

    def is_enough(doubt: int) -> bool:
        return points >= needed + doubt and particular >= 2 - is_short + (doubt > 2)

    # Each search is slow, so none is made that cannot change the answer.
    for signs in (chain(advert.parts(), advert.topics()), advert.phrases()):
        for worth, is_particular in signs:
            points += worth
            particular += is_particular
            # A template has every part of an advert, so no number of points can outweigh it.
            if is_enough(0) and advert.doubt < _DECISIVE_DOUBT and is_enough(advert.doubt):
                return Evidence.ENOUGH
        if points + _MOST_PHRASES < needed:
            break
    is_wordy = not is_short and particular > 0
    return Evidence.SOME if is_wordy or points >= _POINTS_OF_A_LOOKALIKE else Evidence.NONE


class _Advert:
    """A text that may be an advert. Each sign is its points, and whether only jobs have it."""

    def __init__(
        self, title: str, body: list[Line], document: Document, is_job_title: bool = False
    ) -> None:
        self._title, self._is_job_title = title, is_job_title
        self._document = document
        self._lines = [line for line in body if not line.href][:_LINES_SEARCHED]
        self._captions = _captions(self._lines)
        text = "\n".join([line.folded for line in self._lines])
        self.size = weight(text)
        self._text = text[:_TEXT_SEARCHED] + text[_TEXT_SEARCHED:][-_TEXT_SEARCHED // 4 :]

    @cached_property
    def has_role(self) -> bool:
        """Whether the title has a word for a role, or the text uses it as one."""
        if not is_role(self._title):
            before, found, _ = self._text.rpartition(" " + fold(self._title).partition(" (")[0])
            texts = before.split(found) if found else ()
            if not any(_BEFORE_ROLE.search(text[-_LONGEST_CAPTION:]) for text in texts):
                return False
        return not reads_as_headline(self._title)

    @cached_property
    def _buttons(self) -> str:
        return _captions(controls(self._document))

    @property
    def _buttons_without_links(self) -> str:
        return _captions(line for line in controls(self._document) if not line.href)

    @cached_property
    def can_apply(self) -> bool:
        return _APPLY_BUTTON.search(self._buttons) is not None or any(
            _JOBS_MAILBOX.search(line.folded) or line.node.css_first(_MAILTO_JOBS)
            for line in self._lines[-_CLOSING_LINES:]
        )

    @cached_property
    def doubt(self) -> int:
        """The further points that are needed because the page looks like something else."""
        captions, tab = self._captions, fold(self._document.title)
        advice = _distinct(_ADVICE, f"\n{tab}{captions}")
        advice += _TEMPLATE.search(self._text, 0, _BRIEF_TEXT) is not None
        return (
            3 * reads_as_headline(self._title)
            + 2 * (self.size > _LONG_TEXT)
            + 2 * bool(_BYLINE.search(captions))
            + 3 * _distinct(_OTHER_TRADE, captions + self._buttons)
            + (3 + 3 * advice if advice else 0)
            + 5 * _distinct(_PLACEHOLDER, self._text)
        )

    def parts(self) -> Iterator[tuple[int, bool]]:
        captions = self._captions
        if self.has_role:
            yield 2, True
        if self.can_apply:
            yield 2, False
        # Some pages set their captions in a `<label>`, or in the button that unfolds a section.
        captions += self._buttons_without_links
        if has_duties := _DUTIES.search(captions) is not None:
            yield 2, True
        if has_profile := bool(_PROFILE.search(captions) or _lists_requirements(self._lines)):
            # Loans, grants and tenancies have requirements too.
            yield 2 + has_duties, has_duties or self.size >= _SHORT_TEXT
        if self._is_job_title and not (has_duties and has_profile) and self._is_bulleted():
            # In any language, the bullets under a job's title are its duties or requirements.
            yield (2, False) if has_duties or has_profile else (3, True)
        if _OFFER.search(captions):
            is_paired = has_profile and not has_duties and _WE_OFFER.search(captions) is not None
            yield 1 + is_paired, is_paired
        if fields := labelled_fields(self._lines).keys() - {Field.AREA}:
            yield min(len(fields), 3), not _FIELDS_OF_EMPLOYMENT.isdisjoint(fields)
        if self.size < _SHORT_TEXT:
            for loose in (vocabulary.TERMS, vocabulary.DUTIES, vocabulary.APPLY):
                if loose.search(self._text):
                    yield 1, False
        elif vocabulary.TERMS.search(captions[:_SHORT_TEXT]):
            yield 1, False

    def _is_bulleted(self) -> bool:
        """Whether much of the text is in bullets of several words, which a menu's are not."""
        bullets = filter(_is_bullet, self._lines)
        sizes = [size for line in bullets if (size := weight(line.text)) >= _SHORTEST_BULLET]
        return len(sizes) >= _FEWEST_BULLETS and sum(sizes) * 4 >= self.size

    def topics(self) -> Iterator[tuple[int, bool]]:
        """A careers page touches the same topics, so they count only with a sign of one job."""
        is_one = self.has_role or _DUTIES.search(self._captions) or _ONE_POST.search(self._text)
        if is_one and not self.doubt:
            by_chance = _TOPICS_BY_CHANCE + self.size // _TEXT_PER_TOPIC
            enough = by_chance + _MOST_FOR_TOPICS
            invitations = self.can_apply + bool(_PROFILE.search(self._captions))
            points = count_topics(self._text, enough=enough, invitations=invitations) - by_chance
            yield max(points, 0), points >= _MOST_FOR_TOPICS - 1
            # With so many topics and a way to apply, a title need not have a word that we know.
            yield 0, points == _MOST_FOR_TOPICS and self.can_apply

    def phrases(self) -> Iterator[tuple[int, bool]]:
        """In a long text it takes two phrases to make a sign that only jobs have."""
        patterns = (_HIRING,) if self._text.isascii() else (_HIRING_WITHOUT_SPACES, _HIRING)
        seen: set[str] = set()
        for found in chain.from_iterable(pattern.finditer(self._text) for pattern in patterns):
            if found[0] not in seen:
                seen.add(found[0])
                yield 1, len(seen) % 2 == (self.size < _SHORT_TEXT)
            if len(seen) == _MOST_PHRASES:
                return


def reads_as_headline(title: str) -> bool:
    """Whether this is the title of an article or a product, more likely than of a job."""
    folded = fold(title)
    found = _HEADLINE.search(folded)
    # "Director of Services" ends as a product's name does, but it starts with a role.
    return found is not None and not (
        found[0] in ("services", "software") and re.search(",| of | - | – ", folded)
    )


def is_section_caption(folded: str) -> bool:
    """Whether the line heads a part of an advert, as "Requirements" does."""
    line = f"\n{folded}\n"
    return any(pattern.match(line) for pattern in (_DUTIES, _PROFILE, _OFFER))


def describes_work(folded: str) -> bool:
    """Whether the line heads a job's duties or requirements, which a careers page does not have."""
    return any(pattern.match(f"\n{folded}\n") for pattern in (_DUTIES, _PROFILE))


def _distinct(pattern: re.Pattern[str], text: str) -> int:
    return len({found[0] for found in pattern.finditer(text)})


def _captions(lines: Iterable[Line]) -> str:
    """The short lines, and the labels that start long ones, each on a line of its own."""
    starts = (
        line.folded if len(line.folded) <= _LONGEST_CAPTION else line.folded.partition(":")[0]
        for line in lines
    )
    short = "\n".join([start for start in starts if len(start) <= _LONGEST_CAPTION])
    return _DECORATION.sub("\n", f"\n{short}\n")


def _is_bullet(line: Line) -> bool:
    return line.in_list or line.text[0] in _BULLETS


def _lists_requirements(lines: list[Line]) -> bool:
    items = (line.folded.lstrip(_BULLETS) for line in filter(_is_bullet, lines))
    return len(_REQUIREMENT.findall("\n{}\n".format("\n\n".join(items)))) >= _FEWEST_REQUIREMENTS


def only_links_to_jobs(body: list[Line]) -> bool:
    """Whether there is little but several links, each of which names a role or its terms."""
    sizes = accumulate(weight(line.text) for line in body if not line.href)
    if any(size >= _BRIEF_TEXT for size in sizes):
        return False
    links = (line for line in body[:_LINES_SEARCHED] if line.href)
    named = {one.href for one in links if is_role(one.text) or vocabulary.TERMS.search(one.folded)}
    return len(named) >= _FEWEST_JOB_LINKS


def controls(document: Document) -> Iterator[Line]:
    """The working buttons and short links outside the site's menus and footer."""
    navigation, control = Zone.NAVIGATION, Zone.CONTROL
    return (
        line
        for line in document.lines_without_menus[:_CONTROLS_SEARCHED]
        if (line.href or line.zone is control)
        and line.zone is not navigation
        and len(line.text) <= _LONGEST_CONTROL
        and "disabled" not in (line.node.attributes.get("class") or "")
    )
