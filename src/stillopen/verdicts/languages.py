"""The words that closing notices are made of, language by language.

A notice is a subject (`jobs`, `periods` or `pages`) with a state: an `ended` word, or a negated
`live` or `found` word. All that stands between and after them must be `fillers`, so leaving a
word out of these lists can hide a notice but cannot invent one. Plurals of "job" are left out on
purpose: they speak of the board.
"""

from msgspec import Struct

from stillopen.parsing.text import any_of, fold, word_set

Words = frozenset[str]


class Language(Struct, frozen=True, eq=False):
    code: str
    jobs: Words
    """Nouns for one job."""
    periods: Words
    """Nouns for applications and the application period."""
    pages: Words
    this: Words
    """Words that tie the subject to the reader's job."""
    ended: Words
    """States that mean the job is over, such as "filled"."""
    live: Words
    """States that make a notice when negated, such as "available"."""
    found: Words
    nots: Words
    anymore: Words
    """Words that make a negation final, such as the "longer" of "no longer"."""
    fillers: Words
    becoming: Words
    """With an `ended` word these speak of the future: "to be filled"."""
    doubts: Words
    """Conditions and hedges."""
    others: Words
    """Words after which the rest of a sentence is reported speech, or about another job."""
    openers: Words
    """A sentence that starts with one is a question or a condition."""
    joins: Words
    """Conjunctions, which end a clause."""
    dated: Words
    """Prepositions before the day on which a job closed."""
    agents: Words
    """Prepositions before whoever closed it."""
    taking: Words
    """The `live` words whose subject is the employer, and so may be any name."""
    rewrites: tuple[tuple[str, str], ...]
    """Phrases to replace before a sentence is split into words."""
    known: Words
    """Every word that may stand in a notice's clause besides its state."""


def _language(code: str, rewrites: dict[str, str] | None = None, **listed: str) -> Language:
    optional = dict.fromkeys(("becoming", "others", "openers", "dated", "agents", "taking"), "")
    sets = {name: word_set(text) for name, text in (optional | listed).items()}
    neutral = ("jobs", "periods", "pages", "this", "nots", "anymore", "fillers", "becoming")
    return Language(
        code=code,
        rewrites=tuple((fold(old), fold(new)) for old, new in (rewrites or {}).items()),
        known=frozenset().union(*(sets[name] for name in neutral)),
        **sets,
    )


_WEEKDAY_STEMS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_BEFORE_OFFLINE = ("ist", "leider", "bereits", "inzwischen", "mittlerweile")

LANGUAGES = (
    _language(
        "en",
        {
            "no longer looking for a": "no longer hiring a",
            "period is over": "period has ended",
            # A job that is merely "not online" may be done in person.
            "longer online": "longer available",
            "online any more": "available anymore",
            "online anymore": "available anymore",
            "no longer": "not anymore",
            "any more": "anymore",
            "any longer": "anymore",
            "can't": "can not",
            "n't": " not",
            "cannot": "can not",
            "unable to": "not",
            "stopped": "not anymore",
            "unavailable": "not available",
            "job not available": "job not found",
            "position not available": "position not found",
            "is past its closing date": "has expired",
            "closing date": "deadline",
            # As a deadline, "filled" is short for "until filled".
            **{f"deadline: {one}filled": "until filled" for one in ("", "position ", "open - ")},
            **{f"is past its {one}deadline": "has expired" for one in ("", "application ")},
            "anymore current": "anymore active",
            "filled internally": "filled",
            "currently filled by": "be filled by",
            "do not apply": "",
            "following the deadline": "after",
            "on the deadline,": "after",
            "past this date": "after",
            "(1 position": "(other position",
            "(one position": "(other position",
            "application period": "deadline",
            "posting period": "deadline",
            "anymore an active": "anymore active",
            "job competition": "job",
            "application window": "deadline",
            "application process": "recruitment",
            "application closed": "applications closed",
            "hiring process": "recruitment",
            "taken down": "withdrawn",
            "taken offline": "withdrawn",
            "at this time": "now",
            "at the moment": "now",
            "at present": "now",
            "right now": "now",
            "is on hold": "is withdrawn",
            "is currently on hold": "is withdrawn",
            "position has been taken": "position has been filled",
            "position has already been taken": "position has been filled",
            "call for applications": "applications",
            "is outdated": "is expired",
            "for this role is complete": "for this role is ended",
            "for this position is complete": "for this position is ended",
            "for this role is paused": "for this role is ended",
            "for this position is paused": "for this position is ended",
            "ve hired for this": "ve filled this",
            **{
                f"this {name} {state}": "this job closed"
                for name in ("search", "call", "competition")
                for state in ("is closed", "is now closed", "has closed", "has been completed")
            },
            "by the employer": "",
            "on this site": "here",
            "on this website": "here",
            "last week": "recently",
            "last month": "recently",
            "this internship": "this job",
            "this apprenticeship": "this job",
            "job description you": "job you",
            "moved or": "",
            "hired someone for": "filled",
            "found someone for": "filled",
            "job offer": "job",
            "this offer": "this job",
            "is filled by": "be filled by",
            "not a ": "no ",
            "not an ": "no ",
            "not for a ": "no ",
            "not for an ": "no ",
            # A post may be advertised before its holder leaves.
            "not vacant": "",
            "but only": "if",
            "because it's": "",
            "on our site": "here",
            "on our website": "here",
            "job below": "this job",
            "submission period": "deadline",
            "put on hold": "withdrawn",
            "vacancy early": "vacancy",
            "closed early": "closed",
            "snapped up": "filled",
            "was removed at": "was removed,",
            "was closed at": "was closed,",
            "you can not anymore apply": "applications not anymore possible",
            "not anymore possible to apply": "applications not anymore possible",
            "not possible to apply anymore": "applications not anymore possible",
            **{f"on {day}day,": "on" for day in _WEEKDAY_STEMS},
        },
        jobs="job position role posting vacancy opening listing advert advertisement ad post "
        "opportunity requisition announcement",
        periods="applications deadline recruitment recruiting hiring",
        pages="page url",
        this="this that you requested",
        ended="filled expired closed removed withdrawn archived cancelled canceled ended passed "
        "deleted unpublished inactive concluded deactivated gone finished lapsed",
        live="available open active accepting accepted accept accepts taking live listed posted "
        "advertised published valid hiring recruiting vacant apply possible receiving "
        "considering",
        found="found find exist exists locate",
        nots="not",
        anymore="anymore",
        fillers="the a an is are was were has have had been now already since just recently "
        "currently sorry unfortunately sadly oops whoops we re ve s it its our for to of "
        "looking trying tried searching searched seeking after apply applying view viewing access "
        "reach open selected followed clicked want wanted interested in new further any candidates "
        "applicants application employer company recruiter poster note please update status notice "
        "looks like seems appears seem does do did could can officially successfully either "
        "particular specific here id error afraid m i publicly regret inform let know thank thanks "
        "your interest advised aware apologies say tell happy pleased attempting "
        "yesterday today actively although though",
        becoming="be being get gets",
        doubts="if until till unless once when whenever after before whether should will ll wo may "
        "might would soon yet case temporarily while where thereafter upon beyond hurry quick",
        others="no other another previous earlier similar says said otherwise assume means message "
        "marked shows claim claims see agencies recruiters",
        openers="can did has is are do does for",
        joins="and or but so because however due",
        dated="on as at since",
        agents="by",
        taking="accepting accepts taking hiring recruiting considering",
    ),
    _language(
        "de",
        {
            "nicht mehr bewerben": "bewerbung nicht mehr möglich",
            "schon weg": "schon vergeben",
            "nicht mehr zu besetzen": "besetzt",
            "frist ist vorbei": "frist ist abgelaufen",
            # A form says this of the reader's own application.
            "bewerbung erfolgreich": "",
            "bewerbung wurde erfolgreich": "",
            "bewerbung abgeschlossen": "",
            # With no verb, "offline" may say how the work is done.
            **{f"{word} offline": f"{word} entfernt" for word in _BEFORE_OFFLINE},
            "keine bewerbungen mehr an.": "keine bewerbungen mehr entgegen.",
        },
        jobs="stelle stellenanzeige stellenangebot stellenausschreibung ausschreibung anzeige "
        "position job jobangebot vakanz angebot inserat stelleninserat",
        periods="bewerbungsfrist bewerbungsphase bewerbungszeitraum bewerbungsverfahren frist "
        "bewerbungen bewerbung bewerbungsschluss",
        pages="seite",
        this="diese dieser dieses diesen gesuchte gewünschte aufgerufene angeforderte",
        ended="besetzt abgelaufen vergeben geschlossen beendet entfernt zurückgezogen archiviert "
        "deaktiviert abgeschlossen verstrichen gelöscht endete überschritten",
        live="verfügbar aktiv online aktuell ausgeschrieben vakant offen möglich gültig verfügung "
        "veröffentlicht vorhanden entgegen angenommen frei",
        found="gefunden existiert finden gibt",
        nots="nicht keine",
        anymore="mehr länger",
        fillers="die der das den eine ist sind wurde wurden worden war hat haben leider bereits "
        "schon inzwischen mittlerweile zwischenzeitlich für auf von ihnen dir sie du suchen suchst "
        "nach wir es steht zur konnte konnten können kann erfolgreich nehmen hinweis status fehler "
        "ausgeschriebene weiteren sich dich kannst aktuell derzeit zurzeit momentan",
        becoming="wird werden sein",
        doubts="bis wenn sobald falls sofern solange sollte ob nachdem bevor noch vorübergehend "
        "andere möglicherweise vielleicht eventuell soll",
        openers="ist sind wurde",
        joins="und oder aber da",
        dated="am seit",
    ),
    _language(
        "fr",
        {
            "introuvable": "pas trouvé",
            "indisponible": "pas disponible",
            "dès qu": "si qu",
            **dict.fromkeys(("passé ce délai", "passée cette date", "au-delà"), "après"),
            "plus possible de postuler": "candidatures plus possible",
        },
        jobs="offre poste annonce emploi",
        periods="candidatures recrutement délai limite",
        pages="page",
        this="cette ce cet vous demandée recherchée",
        ended="pourvu pourvue expirée expiré clôturée clôturé clôturées fermée fermé fermées close "
        "closes clos retirée supprimée archivée terminé terminée terminées dépassée dépassé "
        "dépubliée désactivée passée",
        live="disponible active actif ligne actualité ouverte ouvert accepte acceptons acceptées "
        "pourvoir valable publiée diffusée accessible postuler possible vacant recrutons",
        found="trouvée trouvé trouver existe",
        nots="n ne pas non",
        anymore="plus",
        fillers="l la le les d de des est sont a ont été déjà désormais maintenant malheureusement "
        "désolé désolés que qu recherchez cherchez consultez souhaitez consulter pour en nous "
        "avons il date candidature erreur hélas actuellement",
        becoming="être soit",
        doubts="si jusqu lorsque lorsqu quand fois tant sera seront serait peut encore aucune "
        "aucun y temporairement momentanément autre avant après cas",
        joins="et ou mais car",
        dated="le depuis",
    ),
    _language(
        "es",
        {
            f"ya no es posible {verb}": "solicitudes ya no disponible"
            for verb in ("inscribirse", "postularse", "aplicar")
        }
        # After a preposition, the word for "filled" is a ship's deck or a roof.
        | dict.fromkeys(("en cubierta", "de cubierta"), "barco"),
        jobs="oferta vacante puesto empleo posición anuncio plaza trabajo aviso",
        periods="convocatoria plazo proceso candidaturas solicitudes postulaciones inscripciones",
        pages="página",
        this="esta este buscas busca solicitada",
        ended="cerrada cerrado cerradas cubierta cubierto caducada caducado expirada expirado "
        "finalizada finalizado vencida vencido retirada eliminada terminado expiró finalizó caducó",
        live="disponible activa activo vigente abierta abierto acepta aceptan aceptamos admite "
        "publicada recibe",
        found="encontrada encontrado encontrar encontró existe",
        nots="no",
        anymore="ya más",
        fillers="la el las los de del ha han sido fue está están se encuentra lo sentimos que "
        "estás buscando para a selección inscripción solicitud presentación laboral hemos podido "
        "pudimos lamentablemente error estado en",
        becoming="ser sea haya",
        doubts="si hasta cuando vez mientras será podría puede aún todavía ninguna ningún hay "
        "temporalmente otra otro antes después caso",
        joins="y o pero porque",
        dated="el desde",
    ),
    _language(
        "pt",
        {"indisponível": "não disponível"},
        jobs="vaga oferta anúncio posição oportunidade emprego",
        periods="inscrições candidaturas prazo processo",
        pages="página",
        this="esta essa este esse você procura",
        ended="encerrada encerrado encerradas preenchida expirada expirado expirou fechada "
        "finalizada finalizado removida cancelada terminou encerrou",
        live="disponível ativa ativo aberta aceita aceitando aceitamos recebendo",
        found="encontrada encontrado encontrar encontramos existe",
        nots="não",
        anymore="mais já",
        fillers="a o as os de da do foi foram está estão se encontra que procurando para seletivo "
        "inscrição candidatura infelizmente desculpe estamos erro",
        becoming="ser seja for",
        doubts="caso até quando assim enquanto vez será serão pode poderá ainda nenhuma há "
        "temporariamente outra antes após depois",
        openers="se",
        joins="e ou mas pois",
        dated="em desde",
    ),
    _language(
        "it",
        dict.fromkeys(("in coperta", "di coperta"), "nave"),
        jobs="offerta annuncio posizione lavoro bando concorso",
        periods="candidature selezione selezioni termine termini ricerca",
        pages="pagina",
        this="questa questo quest cercando cerchi richiesta",
        ended="scaduto scaduta scaduti chiusa chiuso chiuse coperta conclusa rimosso rimossa "
        "ritirata terminata archiviato",
        live="disponibile attiva attivo aperta accetta accettiamo valida candidarsi possibile",
        found="trovata trovato trovare esiste",
        nots="non",
        anymore="più",
        fillers="l la il le i di è sono stata stato state già che stai per a purtroppo spiacenti "
        "siamo ci dispiace errore",
        becoming="essere sia viene",
        doubts="se finché fino quando volta appena qualora sarà verrà potrebbe ancora nessuna "
        "nessun temporaneamente altra prima dopo",
        joins="o oppure ma",
        dated="il dal",
    ),
    _language(
        "nl",
        {
            "vacature is offline": "vacature is verwijderd",
            "vacature staat offline": "vacature is verwijderd",
            "niet meer solliciteren": "sollicitaties niet meer mogelijk",
            "er worden geen sollicitaties meer geaccepteerd": "sollicitaties niet meer mogelijk",
        },
        jobs="vacature functie positie baan advertentie",
        periods="sollicitatietermijn reactietermijn sluitingsdatum sollicitatieprocedure "
        "sollicitaties solliciteren reageren",
        pages="pagina",
        this="deze dit zoekt opgevraagde",
        ended="verlopen vervuld ingevuld gesloten verwijderd ingetrokken verstreken vervallen",
        live="beschikbaar actief online open actueel mogelijk solliciteren reageren",
        found="gevonden vinden bestaat",
        nots="niet",
        anymore="meer langer",
        fillers="de het is zijn helaas inmiddels al reeds die je u van voor op staat sorry we "
        "kunnen kon konden kan kunt kun momenteel",
        becoming="wordt worden",
        doubts="als zodra totdat tot indien wanneer zolang nadat voordat mocht zal nog geen "
        "tijdelijk andere misschien",
        openers="is",
        joins="en of maar",
        dated="op sinds per",
    ),
    _language(
        "pl",
        dict.fromkeys(
            ("nieaktualna", "nieaktualne", "nieaktywna", "nieaktywne"), "już nie aktualna"
        ),
        jobs="ogłoszenie ogłoszenia oferta ofertę oferty stanowisko",
        periods="rekrutacja rekrutację zgłoszeń nabór termin",
        pages="strona strony",
        this="to ta tę tej szukasz",
        ended="wygasło wygasła zakończył zakończyła zakończona zakończone zakończony zamknięta "
        "obsadzone usunięte usunięta archiwalna archiwalne minął upłynął",
        live="aktualna aktualne dostępna dostępne aktywna aktywne przyjmujemy przyjmuje",
        found="znaleziono znaleziona istnieje",
        nots="nie",
        anymore="już",
        fillers="pracy pracodawca zbieranie na jest został została zostało się niestety której "
        "którego składania aplikacji przepraszamy błąd",
        doubts="jeśli jeżeli gdy kiedy dopóki aż zostanie będzie może jeszcze żadnej chwilowo inne",
        joins="i lub albo ale",
        dated="dnia w",
    ),
    _language(
        "sv",
        {
            "går inte längre att söka": "ansökan inte längre öppen",
            "gått ut": "utgått",
            "löpt ut": "utgått",
        },
        jobs="tjänsten tjänst jobbet jobb annonsen annons jobbannonsen platsannonsen rollen",
        periods="ansökningstiden ansökningsperioden ansökningsdag ansökningsdatum ansökningar "
        "ansökan rekryteringen",
        pages="sidan sida",
        this="denna detta här söker letar",
        ended="tillsatt tillsatts stängd avslutad utgått passerat passerats borttagen avpublicerad",
        live="tillgänglig tillgängligt aktiv aktivt aktuell öppen ledig emot",
        found="hittades hittas hitta finns",
        nots="inte ej",
        anymore="längre",
        fillers="den det är har nu redan tyvärr blivit gått löpt sista för till du efter vi tar "
        "kunde kan",
        becoming="bli blir vara",
        doubts="när om tills innan snart kommer ännu ingen tillfälligt andra kanske",
        openers="är har efter",
        joins="och eller men",
        dated="den sedan",
    ),
    _language(
        "da",
        jobs="jobannoncen stillingen stilling jobbet job opslaget opslag jobopslag jobopslaget "
        "stillingsopslaget annoncen jobannonce",
        periods="ansøgningsfristen ansøgningsfrist ansøgninger",
        pages="siden side",
        this="denne dette leder søger",
        ended="besat udløbet lukket overskredet fjernet",
        live="tilgængelig tilgængeligt aktiv aktivt ledig åben modtager",
        found="fundet findes finde",
        nots="ikke",
        anymore="længere mere",
        fillers="den det er har nu allerede desværre blevet blev for til du vi kunne kan",
        becoming="blive bliver være",
        doubts="når hvis indtil snart efter såfremt vil endnu ingen midlertidigt andre måske",
        openers="er før",
        joins="og eller men",
        dated="den",
    ),
    _language(
        "no",
        # A job that is "ute" has just been advertised.
        {"gått ut": "utgått", "løpt ut": "utgått"}
        | {f"{word} er ute": f"{word} er utgått" for word in ("søknadsfristen", "fristen")},
        jobs="stillingen stilling stillinga jobben annonsen stillingsannonsen utlysningen",
        periods="søknadsfristen søknadsfrist søknader fristen",
        pages="siden side",
        this="denne dette leter",
        ended="besatt utløpt utgått lukket avsluttet fjernet passert inaktiv",
        live="tilgjengelig aktiv ledig åpen imot",
        found="funnet finnes finne fant",
        nots="ikke",
        anymore="lenger",
        fillers="den det er har nå allerede dessverre blitt ble gått for på du vi tar kunne",
        becoming="bli blir være",
        doubts="når hvis dersom inntil til snart etter om vil ennå ingen midlertidig andre",
        openers="er før",
        joins="og eller men",
        dated="den",
    ),
    _language(
        "fi",
        jobs="työpaikka työpaikkaa paikka tehtävä tehtävään tehtävän ilmoitus ilmoitusta "
        "työpaikkailmoitus työpaikan",
        periods="haku hakuaika rekrytointi",
        pages="sivu sivua",
        this="tämä tämän tähän tätä etsimääsi hakemaasi etsimäsi",
        ended="päättynyt päättyi täytetty vanhentunut suljettu sulkeutunut poistettu umpeutunut",
        live="haettavissa saatavilla avoinna voimassa auki",
        found="löytynyt löydy",
        nots="ei",
        anymore="enää",
        fillers="on ole jo valitettavasti",
        doubts="kun jos kunnes mikäli heti vielä ennen jälkeen tilapäisesti",
        joins="ja tai mutta",
    ),
    _language(
        "cs",
        {
            "nenalezena": "není nalezena",
            "neexistuje": "není nalezena",
            "neaktivní": "již není aktivní",
        },
        jobs="pozice pozici nabídka inzerát místo",
        periods="řízení nábor",
        pages="stránka",
        this="tato tento toto tuto hledaná",
        ended="obsazena obsazená obsazeno ukončena ukončeno ukončen uzavřena vypršela vypršel",
        live="aktivní aktuální dostupná dostupný dispozici platná",
        found="nalezena",
        nots="není nebyla",
        anymore="již už",
        fillers="je byla byl bylo bohužel pracovní práce výběrové na k platnost",
        doubts="pokud jakmile dokud když až jestli bude může ještě žádná dočasně",
        joins="a nebo ale",
        dated="dne",
    ),
    _language(
        "ru",
        {
            "вакансии больше нет": "вакансия закрыта",
            "такой вакансия": "эта вакансия",
            "недоступна": "не доступна",
            "неактуальна": "уже не актуальна",
        },
        jobs="вакансия вакансию позиция объявление",
        periods="набор откликов заявок отклики заявки",
        pages="страница",
        this="эта эту данная данную запрашиваемая ищете",
        ended="архиве архив закрыта закрыт снята удалена завершен завершён истек",
        live="доступна актуальна активна принимает принимаются",
        found="найдена существует",
        nots="не",
        anymore="больше уже более",
        fillers="в на была находится перенесена перемещена к сожалению с публикации прием вы "
        "которую работодатель ошибка",
        becoming="быть",
        doubts="если когда пока только будет может ещё временно другая ли после",
        joins="и или но",
        dated="с",
    ),
    _language(
        "uk",
        {"неактуальна": "вже не актуальна"},
        jobs="вакансія вакансію",
        periods="набір",
        pages="сторінка сторінку",
        this="ця цю",
        ended="архіві закрита закрито завершено видалена видалено неактивна",
        live="доступна актуальна активна",
        found="знайдена знайдено існує",
        nots="не",
        anymore="більше вже",
        fillers="в на жаль була",
        doubts="якщо коли поки щойно буде може ще тимчасово",
        joins="і або але",
    ),
    _language(
        "ro",
        jobs="anunțul anunț jobul job postul post poziția oferta",
        periods="recrutarea",
        pages="pagina",
        this="acest această",
        ended="expirat expirată ocupat ocupată închis închisă încheiat",
        live="disponibil disponibilă activ activă valabil",
        found="găsit găsită există",
        nots="nu",
        anymore="mai",
        fillers="a s este e fost deja din păcate de muncă",
        becoming="fi",
        doubts="dacă până când odată va poate încă niciun temporar",
        joins="și sau dar",
        dated="pe la",
    ),
    _language(
        "hu",
        jobs="állás álláshirdetés hirdetés pozíció pozíciót állást állásajánlat",
        periods="határidő",
        pages="oldal",
        this="ez ezt keresett",
        ended="lejárt betöltve betöltöttük lezárult",
        live="elérhető aktív aktuális",
        found="található",
        nots="nem",
        anymore="már",
        fillers="a az sajnos jelentkezési",
        doubts="ha amíg amint amikor miután még átmenetileg",
        joins="és vagy de",
    ),
    _language(
        "tr",
        {
            "bulunamadı": "değil bulundu",
            "kabul etmiyor": "değil aktif",
            "kabul edilmiyor": "değil aktif",
            "sona erdi": "kapandı",
            "sona ermiştir": "kapandı",
        },
        jobs="ilan ilanı pozisyon",
        periods="başvuru başvurular",
        pages="sayfa",
        this="bu aradığınız",
        ended="kaldırıldı kaldırılmıştır kapandı kapanmıştır kapatılmıştır doldu dolmuştur",
        live="aktif yayında mevcut",
        found="bulundu",
        nots="değil değildir",
        anymore="artık",
        fillers="iş yayından süresi maalesef",
        doubts="eğer kadar henüz geçici",
        joins="ve veya ama",
    ),
    _language(
        "id",
        jobs="lowongan posisi",
        periods="pendaftaran lamaran",
        pages="halaman",
        this="ini",
        ended="ditutup berakhir kedaluwarsa terisi",
        live="tersedia aktif menerima",
        found="ditemukan",
        nots="tidak",
        anymore="lagi sudah",
        fillers="kerja pekerjaan telah maaf",
        doubts="jika apabila bila setelah sampai hingga akan dapat belum sementara ada",
        joins="dan atau tetapi",
        dated="pada",
    ),
    _language(
        "fa",
        jobs="آگهی موقعیت فرصت",
        periods="مهلت",
        pages="صفحه",
        this="این",
        ended="منقضی بسته غیرفعال حذف",
        live="فعال موجود",
        found="یافت پیدا",
        nots="نیست نشد",
        anymore="دیگر",
        fillers="شده است شد شغلی استخدام متاسفانه",
        doubts="اگر تا وقتی زمانی هنوز موقتا خواهد ممکن",
        joins="و یا اما",
    ),
    _language(
        "ar",
        {"لم تعد": "غير بعد", "لم يعد": "غير بعد"},
        jobs="الوظيفة الإعلان",
        periods="التقديم",
        pages="الصفحة",
        this="هذه هذا",
        ended="مغلقة مغلق منتهية منتهي",
        live="متاحة متاح متوفرة",
        found="موجودة موجود",
        nots="غير",
        anymore="بعد",
        fillers="عذرا الصلاحية الآن",
        doubts="إذا حتى عندما عند مؤقتا قد سوف",
        joins="أو لكن",
    ),
    _language(
        "he",
        jobs="המשרה משרה",
        periods="ההרשמה",
        pages="הדף העמוד",
        this="זו הזו הזאת",
        ended="אוישה נסגרה הוסרה הסתיימה",
        live="זמינה פעילה רלוונטית פתוחה",
        found="נמצאה נמצא",
        nots="לא אינה",
        anymore="כבר עוד יותר",
        fillers="מצטערים",
        doubts="אם עד כאשר לאחר זמנית טרם",
        joins="או אבל",
    ),
    _language(
        "el",
        jobs="θέση αγγελία",
        periods="αιτήσεις προθεσμία",
        pages="σελίδα",
        this="αυτή",
        ended="έληξε λήξει καλύφθηκε καλυφθεί έκλεισε κλείσει",
        live="διαθέσιμη ενεργή",
        found="βρέθηκε",
        nots="δεν",
        anymore="πλέον πια",
        fillers="η έχει είναι εργασίας ήδη δυστυχώς",
        doubts="αν εάν μέχρι όταν μόλις θα να ακόμη προσωρινά",
        joins="και αλλά",
    ),
    _language(
        "bg",
        jobs="обява обявата позиция позицията",
        periods="кандидатстването",
        pages="страница страницата",
        this="тази",
        ended="изтекла изтече заета затворена архивирана приключи неактивна",
        live="активна актуална налична",
        found="намерена съществува",
        nots="не",
        anymore="вече",
        fillers="е за работа съжаление",
        doubts="ако докато когато след ще може още временно бъде",
        joins="и или но",
    ),
)

# Languages written without spaces between words, or with much joined to each word, get patterns.
# A match must reach the end of its clause, which excludes the conditions "…した場合" and "…되면".
NOTICE_PATTERNS = any_of(
    # With no ending, 締切 is the noun "deadline".
    "(募集|掲載|受付|採用|公開|応募)(期間)?(は|を|が)?(すでに|既に)?(終了|停止|締め?切り?(?=[まとさ済しい致]))"
    "(しました|いたしました|致しました|しています|しております"
    "|となりました|させていただきました|ました|済み?|中)?",
    "充足(しました|いたしました|致しました)",
    "(掲載|公開)されて(おりません|いません)|掲載(期間)?が終了して?いるか",
    "(募集|応募を?受け?付け?)(は?して|[をは]行って|て)(おりません|いません)",
    "(职位|岗位|招聘|職位|職缺)(信息)?已经?(下线|下架"
    "|关闭|过期|结束|招满|失效|截止|停止招聘|關閉|過期|結束)",
    "已?(停止招聘|结束招聘)|招聘已?结束|(不再|已停止)接受(求职)?(申请|申請)",
    "마감된 (채용 ?)?(공고|포지션)(입니다)?",
    "(공고|채용|모집|접수)(가|이|는|은)? ?(마감|종료)(되었습니다|됐습니다|됨)",
)
PATTERN_KEYWORDS = any_of("終了|締|充足|停止|ません|已|不再|结束|마감|종료")
PATTERN_PREFIXES = any_of(
    "※?(現在)?((この|本|当|こちらの|お探しの|該当の)(求人|ポジション"
    "|職種|お仕事|案件)?(情報)?(の|は|への)?)?"
    "(現在|既に|すでに)?(求人の?|応募の?)?",
    "该|此|本|当前|該|这个|(该|此|本)(职位|岗位)|您(访问|查看|浏览)的",
    "((이|본|해당|이미) )?((공고|포지션)(는|은|의) )?(채용 ?|지원 ?)?",
)
PATTERN_DOUBTS = any_of(
    "場合|次第|たら|れば|ると[、,]|[後后][、,]|如果|若|一旦|当(?!前)|如遇|경우|되면"
)
