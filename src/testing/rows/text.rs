//! What a column's name suggests that it holds, and text to match.

use fake::faker::{address, company, currency, internet, lorem, name};
use fake::{Dummy, Fake};
use rand::{Rng, RngExt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    /// The row's number, for a key.
    Serial,
    Id,
    Email,
    Phone,
    City,
    Country,
    CountryCode,
    Street,
    PostalCode,
    FirstName,
    LastName,
    Name,
    UserName,
    Company,
    Currency,
    Url,
    IpAddress,
    Age,
    Year,
    Birth,
    Sentence,
    Words,
}

/// Whole words of a name in `snake_case`. The first that fits wins.
const CLUES: [(&[&str], Topic); 20] = [
    (&["id", "uuid", "guid"], Topic::Id),
    (&["email", "emails", "mail"], Topic::Email),
    (&["phone", "phones", "telephone", "mobile", "fax"], Topic::Phone),
    (&["city", "town"], Topic::City),
    (&["country_code"], Topic::CountryCode),
    (&["country", "nationality"], Topic::Country),
    (&["postal", "postcode", "zip", "zipcode"], Topic::PostalCode),
    (&["ip"], Topic::IpAddress),
    (&["street", "address"], Topic::Street),
    (&["first_name", "firstname", "given_name"], Topic::FirstName),
    (&["last_name", "lastname", "surname", "family_name"], Topic::LastName),
    (&["username", "user_name", "login"], Topic::UserName),
    (&["company", "employer", "organization", "organisation"], Topic::Company),
    (&["currency"], Topic::Currency),
    (&["url", "uri", "link", "website"], Topic::Url),
    (&["name", "fullname", "author"], Topic::Name),
    (&["age"], Topic::Age),
    (&["year"], Topic::Year),
    (&["born", "birth", "birthday", "birthdate", "dob"], Topic::Birth),
    (&["description", "comment", "note", "notes", "summary", "message", "text"], Topic::Sentence),
];

/// The places made up so far. Rows share them, as real rows do.
#[derive(Debug, Default)]
pub(super) struct Places {
    cities: Vec<String>,
    streets: Vec<String>,
    codes: Vec<String>,
}

fn pick<'a, Maker>(known: &'a mut Vec<String>, maker: Maker, rng: &mut impl Rng) -> &'a str
where
    String: Dummy<Maker>,
{
    const MOST: usize = 2000;
    let index = rng.random_range(0..MOST).min(known.len());
    if index == known.len() {
        known.push(maker.fake_with_rng(rng));
    }
    &known[index]
}

impl Topic {
    pub fn of(snake_name: &str) -> Self {
        let bounded = format!("_{snake_name}_");
        let is_word = |word: &&str| {
            bounded.match_indices(word).any(|(at, _)| {
                bounded[..at].ends_with('_') && bounded[at + word.len()..].starts_with('_')
            })
        };
        CLUES
            .iter()
            .find(|(words, _)| words.iter().any(is_word))
            .map_or(Self::Words, |(_, topic)| *topic)
    }

    /// Addresses and phone numbers are in the ranges that are kept for examples.
    pub fn text(self, row: u64, places: &mut Places, rng: &mut impl Rng) -> String {
        match self {
            Self::Serial => row.to_string(),
            Self::Id => format!("{:08x}", rng.random::<u32>()),
            Self::Email => internet::en::SafeEmail().fake_with_rng(rng),
            Self::Phone => {
                format!("+1-{}-555-0{}", rng.random_range(201..990), rng.random_range(100..200))
            }
            Self::City => pick(&mut places.cities, address::en::CityName(), rng).to_owned(),
            Self::Country => address::en::CountryName().fake_with_rng(rng),
            Self::CountryCode => address::en::CountryCode().fake_with_rng(rng),
            Self::Street => format!(
                "{} {}",
                rng.random_range(1..300),
                pick(&mut places.streets, address::en::StreetName(), rng)
            ),
            Self::PostalCode => pick(&mut places.codes, address::en::ZipCode(), rng).to_owned(),
            Self::FirstName => name::en::FirstName().fake_with_rng(rng),
            Self::LastName => name::en::LastName().fake_with_rng(rng),
            Self::Name => [
                name::en::FirstName().fake_with_rng::<&str, _>(rng),
                name::en::LastName().fake_with_rng(rng),
            ]
            .join(" "),
            Self::UserName => internet::en::Username().fake_with_rng(rng),
            Self::Company => company::en::CompanyName().fake_with_rng(rng),
            Self::Currency => currency::en::CurrencyCode().fake_with_rng(rng),
            Self::Url => {
                format!("https://example.com/{}", lorem::en::Word().fake_with_rng::<&str, _>(rng))
            }
            Self::IpAddress => format!("192.0.2.{}", rng.random::<u8>()),
            Self::Sentence => lorem::en::Sentence(4..12).fake_with_rng(rng),
            _ => lorem::en::Word().fake_with_rng(rng),
        }
    }
}
